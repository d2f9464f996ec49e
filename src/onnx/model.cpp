#include "onnx/model.h"

#include <set>
#include <unordered_map>

#include "base/error.h"
#include "base/ranges.h"

namespace braze::onnx {
namespace {

using enum DType;

struct DataType {
  int code;
  std::string_view name;
  DType dtype;
};

// clang-format off
constexpr DataType kDataTypes[] = {
    {1, "float", F32},       {2, "uint8", U8},        {3, "int8", I8},     {4, "uint16", U16},
    {5, "int16", I16},       {6, "int32", I32},       {7, "int64", I64},   {8, "string", String},
    {9, "bool", Bool},       {10, "float16", F16},    {11, "double", F64}, {12, "uint32", U32},
    {13, "uint64", U64},     {16, "bfloat16", BF16},
    {17, "float8e4m3fn", F8E4M3FN},                   {18, "float8e4m3fnuz", F8E4M3FNUZ},
    {19, "float8e5m2", F8E5M2},                       {20, "float8e5m2fnuz", F8E5M2FNUZ},
    {21, "uint4", U4},       {22, "int4", I4},        {23, "float4e2m1", F4E2M1},
    {24, "float8e8m0", F8E8M0},                       {25, "uint2", U2},   {26, "int2", I2},
};
// clang-format on

std::string_view name_of(std::optional<DType> dtype) {
  return dtype ? std::ranges::find(kDataTypes, *dtype, &DataType::dtype)->name : "?";
}

std::vector<std::string_view> names_used(const NodeDef& node) {
  std::vector<std::string_view> names(node.inputs.begin(), node.inputs.end());
  for (const GraphDef* graph : subgraphs(node.attributes))
    names = join(std::move(names), graph->captures);
  std::erase(names, "");
  return names;
}

/// Each node after those that it `uses`, and otherwise in the order given.
std::vector<int> order_of(const std::vector<NodeDef>& nodes, std::vector<std::vector<int>> uses) {
  enum State : uint8_t { kUnseen, kOpen, kPlaced };
  std::vector<State> states(nodes.size(), kUnseen);
  std::vector<int> order;
  for (int root = 0; root < std::ssize(nodes); ++root) {
    for (std::vector path{root}; states[root] != kPlaced;) {
      int node = path.back();
      states[node] = uses[node].empty() ? kPlaced : kOpen;
      if (states[node] == kPlaced) {
        order.push_back(node);
        path.pop_back();
        continue;
      }
      int used = uses[node].back();
      uses[node].pop_back();
      require(states[used] != kOpen, "the {} node \"{}\" depends on its own output", nodes[used].op,
              nodes[used].name);
      if (states[used] == kUnseen) path.push_back(used);
    }
  }
  return order;
}

}  // namespace

DType to_dtype(int64_t code) {
  const auto* found = std::ranges::find(kDataTypes, code, &DataType::code);
  require(code != 14 && code != 15, "complex tensors are not supported");
  require(found != std::end(kDataTypes), "the ONNX data type {} is not supported", code);
  return found->dtype;
}

std::string to_string(const DeclaredType& type) {
  std::string element = type.element.empty() ? "?" : to_string(type.element[0]);
  switch (type.kind) {
    using enum DeclaredType::Kind;
    case Tensor: return fmt::format("tensor({})", name_of(type.dtype));
    case Sequence: return fmt::format("seq({})", element);
    case Optional: return fmt::format("optional({})", element);
    case Map: return fmt::format("map({},{})", name_of(type.dtype), element);
    case Unknown: break;
  }
  return "?";
}

std::vector<const GraphDef*> subgraphs(const std::vector<Attribute>& attributes) {
  std::vector<const GraphDef*> graphs;
  for (const Attribute& attribute : attributes) {
    if (const auto* graph = std::get_if<std::shared_ptr<const GraphDef>>(&attribute.value)) {
      graphs.push_back(graph->get());
    }
  }
  return graphs;
}

void link_nodes(GraphDef& graph) {
  constexpr int kGiven = -1;
  std::unordered_map<std::string_view, int> makers;
  for (const Declaration& input : graph.inputs) makers[input.name] = kGiven;
  for (const auto& [name, array] : graph.initializers) makers[name] = kGiven;
  for (int i = 0; i < std::ssize(graph.nodes); ++i) {
    for (const std::string& name : graph.nodes[i].outputs) {
      require(name.empty() || makers.emplace(name, i).second, "\"{}\" is defined twice", name);
    }
  }

  std::set<std::string_view> captures;
  std::vector<std::vector<int>> uses = map(graph.nodes, [&](const NodeDef& node) {
    std::vector<int> used;
    for (std::string_view name : names_used(node)) {
      if (auto maker = makers.find(name); maker == makers.end()) {
        captures.insert(name);
      } else if (maker->second != kGiven) {
        used.push_back(maker->second);
      }
    }
    return used;
  });
  for (const Declaration& output : graph.outputs) {
    if (!makers.contains(output.name)) captures.insert(output.name);
  }
  graph.captures = {captures.begin(), captures.end()};
  graph.nodes =
      map(order_of(graph.nodes, std::move(uses)), [&](int i) { return std::move(graph.nodes[i]); });
}

}  // namespace braze::onnx
