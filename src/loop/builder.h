// Writes a kernel. A pure value goes in the outermost block that its operands allow, and is made
// only once there, so invariant code is hoisted and common subterms are shared as they are built.
#pragma once

#include <functional>
#include <unordered_map>

#include "loop/ir.h"
#include "loop/target.h"

namespace braze::loop {

class Builder;

struct Value {
  Builder* builder = nullptr;
  ValueId id = -1;

  const Instruction* operator->() const;
  explicit operator bool() const { return builder != nullptr; }
};

using Values = std::vector<Value>;

class Builder {
 public:
  explicit Builder(const Target& target) : target_(target) {}

  const Target& target() const { return target_; }
  const Kernel& kernel() const { return kernel_; }
  Kernel finish(int buffer_count);

  /// Adds an instruction with no effects, or finds it. A load must be of memory that does not
  /// change inside the innermost `when`, which it stays in.
  Value pure(Instruction instruction);

  /// Adds an instruction here and now.
  Value effect(Instruction instruction);

  Value constant(Scalar value, int lanes = 1);
  Value splat(Value x, int lanes);

  /// Scalars are splatted to meet vectors. `result` matters only to Cast and Bitcast.
  Value apply(ScalarOp op, Values operands, DType result = {});
  Value shuffle(Value a, Value b, const std::function<int(int lane)>& source);
  Value fold(ScalarOp combiner, Value x);

  void when(Value condition, const std::function<void()>& body, Opcode how = Opcode::If);

  /// Keeps the loads of `body` below the stores that come before it.
  void after_stores(const std::function<void()>& body) { when(constant({DType::Bool, 1}), body); }

  /// Counts from `begin` up to `end`, and returns the last of the values that `body` carries.
  Values loop(Value begin, Value end, const Values& initial,
              const std::function<Values(Value counter, const Values& carried)>& body);

  /// Runs `body`, and sorts the straight code that it adds by how soon each instruction can start,
  /// so that independent chains overlap. What it loads must not depend on what it stores.
  void interleave(const std::function<void()>& body);

  /// Runs `body` in the block at `depth`, or in the innermost `when` if that is deeper.
  void hoist(int depth, const std::function<void()>& body);

  /// How many blocks enclose `x`, beside the kernel's.
  int depth(Value x) const { return depths_[homes_[x.id]]; }
  bool is_in_scope(Value x) const;

 private:
  struct Scope {
    int block;
    int floor;  ///< The depth of the innermost `when`.
    std::unordered_multimap<uint64_t, ValueId> known{};
  };

  Value append(int depth, Instruction instruction);
  int open(bool is_floor);

  const Target& target_;
  Kernel kernel_;
  std::vector<Scope> scopes_{{0, 0}};
  std::vector<int> homes_;      ///< The block of each value.
  std::vector<int> depths_{0};  ///< The depth of each block.
};

/// Of as many vectors as each has lanes.
Values transpose(Values rows);

inline const Instruction* Value::operator->() const { return &builder->kernel().values[id]; }

}  // namespace braze::loop
