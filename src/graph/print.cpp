#include "base/ranges.h"
#include "graph/graph.h"

namespace braze {
namespace {

std::string names(const std::vector<NodeId>& ids) {
  return fmt::format("{}",
                     fmt::join(map(ids, [](int id) { return fmt::format("%{}", id); }), ", "));
}

std::string attributes(const Node& node) {
  constexpr int kMostShown = 8;
  switch (node.op) {
    case Op::Constant: {
      if (node.data.size() > kMostShown || node.type.dtype == DType::String) return {};
      auto elements = map(interval(0, static_cast<int>(node.data.size())),
                          [&](int i) { return Scalar::at(node.data, i); });
      return fmt::format(" [{}]", fmt::join(elements, ", "));
    }
    case Op::Iota:
    case Op::Sizes:
    case Op::View:
    case Op::Transform:
    case Op::Assemble: return fmt::format(" [{}]", fmt::join(node.index, ", "));
    case Op::Input:
    case Op::Reduce:
    case Op::Contract:
    case Op::Scan:
    case Op::Append:
    case Op::While:
    case Op::Result: return fmt::format(" #{}", node.number);
    case Op::Call: return " " + node.name;
    default: break;
  }
  if (!node.check) return {};
  return fmt::format(" {} {} {}{}", node.check->left,
                     node.check->relation == SizeCheck::Relation::Equal ? "==" : "<=",
                     node.check->right, node.check->is_guess ? " (a guess)" : "");
}

void print(const Graph& graph, const std::string& indent, std::string& text) {
  std::vector<bool> live = live_nodes(graph);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!live[id]) continue;
    const Node& node = graph[id];
    bool has_value = node.op < Op::Bind || node.op == Op::Result;
    text += fmt::format("{}%{}{} = {}", indent, id, has_value ? fmt::format(": {}", node.type) : "",
                        node.op);
    if (node.scalar) text += fmt::format(".{}", *node.scalar);
    if (node.is_paired) text += ".paired";
    if (node.code_bits != 0) text += fmt::format(".codes{}", node.code_bits);
    if (node.guesses_finite) text += ".finite";
    if (!node.inputs.empty()) text += fmt::format("({})", names(node.inputs));
    text += attributes(node);
    if (!node.binds.empty()) text += fmt::format(" binds {}", fmt::join(node.binds, ", "));
    if (node.origin.name) text += fmt::format("  // {}", node.origin.text());
    text += '\n';
    for (const auto& region : node.regions) print(*region, indent + "    ", text);
  }
  text += fmt::format("{}return {}\n", indent, names(graph.outputs));
}

}  // namespace

std::string_view to_string(Op op) {
  switch (op) {
    case Op::Input: return "input";
    case Op::Constant: return "constant";
    case Op::Iota: return "iota";
    case Op::Sizes: return "sizes";
    case Op::Map: return "map";
    case Op::View: return "view";
    case Op::Assemble: return "assemble";
    case Op::Copy: return "copy";
    case Op::Reduce: return "reduce";
    case Op::Contract: return "contract";
    case Op::Scan: return "scan";
    case Op::Transform: return "transform";
    case Op::Gather: return "gather";
    case Op::Scatter: return "scatter";
    case Op::Append: return "append";
    case Op::Bind: return "bind";
    case Op::Check: return "check";
    case Op::Call: return "call";
    case Op::If: return "if";
    case Op::While: return "while";
    case Op::Result: return "result";
  }
  return {};
}

std::string to_string(const Graph& graph) {
  std::string text;
  print(graph, "", text);
  return text;
}

}  // namespace braze
