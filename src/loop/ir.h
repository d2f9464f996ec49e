// The loop IR: one kernel in structured SSA form, with explicit vectors, masks and accumulators.
#pragma once

#include <vector>

#include "base/scalar.h"

namespace braze::loop {

enum class Opcode : uint8_t {
  Constant,  ///< The bits `number` in each lane.
  Lanes,     ///< 0, 1, 2 and so on.
  Task,      ///< The number of the task to do.
  Previous,  ///< That of the task that last had the scratch memory in this launch, or -1.
  Size,      ///< The launch's size `number`.
  Buffer,    ///< A pointer to the launch's buffer `number`.
  Scratch,   ///< A pointer to the thread's scratch memory.

  Splat,     ///< (scalar)
  Shuffle,   ///< (a, b) gives the lanes `pattern` of the two side by side.
  Regroup,   ///< The bits of (x), cut into lanes of another size.
  Apply,     ///< `scalar` of the operands.
  Quotient,  ///< (a, b) of integers where a >= 0 and b > 0.
  Scale,     ///< (x, n) is x times 2 to the whole float n. Only where `Target::has_scale`.
  Dot,       ///< (a, b, sums) adds to each sum the products in the narrower lanes that it spans.
  Fold,      ///< The lanes of (vector) folded with `scalar`.

  Advance,   ///< (pointer, count) moves on by elements of `dtype`. Lanes give a pointer each.
  Load,      ///< (pointer, mask?) reads neighbours, or gathers. Lanes that are off give 0.
  Store,     ///< (pointer, value, mask?)
  Prefetch,  ///< (pointer), which may point anywhere.
  Fence,     ///< Later loads stay below it. LLVM would load neighbours together, and then spill.

  If,      ///< (condition) runs block `number`.
  Rarely,  ///< An If that is laid out for a false condition.
  Loop,    ///< (begin, end, initial values...) runs block `number`, which yields the next values.
  Parameter,  ///< Of the enclosing loop: the counter if `number` is 0, then the carried values.
  Result,     ///< The last of (loop)'s carried value `number`.
};

using ValueId = int;

struct Instruction {
  Opcode opcode;
  DType dtype = DType::I64;  ///< Of the value, or of what a pointer points to.
  int lanes = 1;
  std::vector<ValueId> operands{};
  ScalarOp scalar{};
  int64_t number = 0;
  std::vector<int> pattern{};

  bool has_block() const { return Opcode::If <= opcode && opcode <= Opcode::Loop; }
  bool operator==(const Instruction&) const = default;
};

struct Block {
  std::vector<ValueId> body;
  std::vector<ValueId> yields;

  bool operator==(const Block&) const = default;
};

/// It names no buffer and no symbol, so layers that differ only in their weights have equal
/// kernels.
struct Kernel {
  std::vector<Instruction> values;
  std::vector<Block> blocks{1};  ///< The first is the kernel's body.
  int buffer_count = 0;

  bool operator==(const Kernel&) const = default;
};

std::string to_string(const Kernel& kernel);

}  // namespace braze::loop
