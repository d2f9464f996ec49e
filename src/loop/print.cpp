#include "base/ranges.h"
#include "loop/ir.h"

namespace braze::loop {
namespace {

std::string names(const std::vector<ValueId>& ids) {
  return fmt::format("{}",
                     fmt::join(map(ids, [](int id) { return fmt::format("%{}", id); }), ", "));
}

std::string head(const Instruction& it) {
  switch (it.opcode) {
    case Opcode::Constant: return to_string(Scalar{it.dtype, static_cast<uint64_t>(it.number)});
    case Opcode::Lanes: return "lanes";
    case Opcode::Task: return "task";
    case Opcode::Previous: return "previous";
    case Opcode::Size: return fmt::format("size {}", it.number);
    case Opcode::Buffer: return fmt::format("buffer {}", it.number);
    case Opcode::Scratch: return "scratch";
    case Opcode::Splat: return "splat";
    case Opcode::Shuffle: return fmt::format("shuffle [{}] of", fmt::join(it.pattern, " "));
    case Opcode::Regroup: return "regroup";
    case Opcode::Dot: return "dot";
    case Opcode::Apply: return std::string(to_string(it.scalar));
    case Opcode::Quotient: return "quotient";
    case Opcode::Scale: return "scale";
    case Opcode::Fold: return fmt::format("fold.{}", it.scalar);
    case Opcode::Advance: return "advance";
    case Opcode::Load: return "load";
    case Opcode::Store: return "store";
    case Opcode::Prefetch: return "prefetch";
    case Opcode::Fence: return "fence";
    case Opcode::If: return "if";
    case Opcode::Rarely: return "rarely";
    case Opcode::Loop: return "loop";
    case Opcode::Parameter: return fmt::format("parameter {}", it.number);
    case Opcode::Result: return fmt::format("result {} of", it.number);
  }
  return {};
}

void print(const Kernel& kernel, const Block& block, const std::string& indent, std::string& text) {
  for (ValueId id : block.body) {
    const Instruction& it = kernel.values[id];
    bool has_block = it.has_block();
    text += fmt::format("{}%{}", indent, id);
    if (!has_block && (it.opcode < Opcode::Store || it.opcode > Opcode::Fence)) {
      text += fmt::format(it.lanes > 1 ? fmt::runtime(": {}x{}") : fmt::runtime(": {}"), it.dtype,
                          it.lanes);
    }
    text += fmt::format(" = {} {}\n", head(it), names(it.operands));
    if (has_block) print(kernel, kernel.blocks[it.number], indent + "  ", text);
  }
  if (!block.yields.empty()) text += fmt::format("{}yield {}\n", indent, names(block.yields));
}

}  // namespace

std::string to_string(const Kernel& kernel) {
  std::string text;
  print(kernel, kernel.blocks[0], "  ", text);
  return text;
}

}  // namespace braze::loop
