#include "passes/constants.h"

#include <algorithm>

namespace braze {

bool ConstantTensors::contains(const Graph& graph, NodeId id) {
  while (std::ssize(known_) <= id) {
    const Node& node = graph[static_cast<NodeId>(known_.size())];
    // An indexed op can fail, which it must not do before its time.
    bool is_constant =
        node.op != Op::Input && node.op < Op::Gather &&
        std::ranges::all_of(node.inputs, [&](NodeId input) { return known_[input]; });
    if (is_constant) {
      for_each_expr(node, [&](const sym::Expr& expr) {
        for_each_atom(expr, [&](const sym::AtomPtr& atom) {
          if (atom->kind == sym::Atom::Kind::Symbol) is_constant = false;
        });
      });
    }
    known_.push_back(is_constant);
  }
  return known_[id];
}

}  // namespace braze
