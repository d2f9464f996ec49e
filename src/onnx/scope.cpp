#include "onnx/scope.h"

#include <utility>

#include "onnx/operators.h"

namespace braze::onnx {
namespace {

// Functions and unrolled loops can make a small file expand without end.
constexpr int kDeepestScope = 128;
constexpr int64_t kMostNodes = 2'000'000;

std::string label_of(const NodeDef& node) {
  if (!node.name.empty()) return fmt::format("{} \"{}\"", node.op, node.name);
  return node.outputs.empty() ? node.op : fmt::format("{} for \"{}\"", node.op, node.outputs[0]);
}

}  // namespace

Scope::Scope(const Frame& frame, Region& region, int depth)
    : frame_(frame), region_(region), depth_(depth) {
  require(depth < kDeepestScope, "functions and subgraphs nest more than {} deep", kDeepestScope);
}

Traceds Scope::run(const GraphDef& graph, const Traceds& inputs, const Traceds& captured) {
  require(inputs.size() <= graph.inputs.size(), "\"{}\" takes {} inputs, not {}", graph.name,
          graph.inputs.size(), inputs.size());
  for (size_t i = 0; i < captured.size(); ++i) values_[graph.captures[i]] = captured[i];
  for (const Declaration& input : graph.inputs) values_[input.name] = {};
  for (const auto& [name, array] : graph.initializers) {
    values_[name] = prim::constant(region_.graph, array);
  }
  for (size_t i = 0; i < inputs.size(); ++i) values_[graph.inputs[i].name] = inputs[i];
  for (const NodeDef& node : graph.nodes) import(node);
  return find(map(graph.outputs, &Declaration::name));
}

const Traced& Scope::find(const std::string& name) const {
  static const Traced kNone;
  if (name.empty()) return kNone;
  auto found = values_.find(name);
  require(found != values_.end(), "the model has no value named \"{}\"", name);
  return found->second;
}

Traceds Scope::find(const std::vector<std::string>& names) const {
  return map(names, [&](const std::string& name) { return find(name); });
}

const Attribute* Scope::resolve(const Attribute& attribute) const {
  const auto* reference = std::get_if<Attribute::Reference>(&attribute.value);
  if (!reference) return &attribute;
  auto given = frame_.attributes.find(reference->name);
  return given == frame_.attributes.end() ? nullptr : given->second;
}

void Scope::import(const NodeDef& node) {
  auto label = std::make_shared<const std::string>(label_of(node));
  Origin outer = std::exchange(region_.graph.origin, {label});
  try {
    require(++frame_.context.nodes_imported <= kMostNodes, "the model expands to over {} nodes",
            kMostNodes);
    Traceds results = apply(node);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i].empty()) continue;
      require(i < results.size(), "it has {} outputs, not {}", results.size(), node.outputs.size());
      values_[node.outputs[i]] = std::move(results[i]);
    }
  } catch (Error& error) {
    // Assigning the base class keeps the kind of the error.
    error = Error(fmt::format("{}: {}", *label, error.what()));
    throw;
  }
  region_.graph.origin = outer;
}

Traceds Scope::apply(const NodeDef& node) {
  if (const FunctionDef* function = find_function(frame_.context.model, node)) {
    return call(*function, node);
  }
  int64_t opset = version_of(frame_.opsets, node.domain);
  const Operator* row = find_operator(qualified_name(node), opset);
  invariant(row != nullptr, "{} was not reported as unsupported", node.op);
  return row->apply({*this, node, find(node.inputs), opset, row->halves == kWidensHalves});
}

Traceds Scope::call(const FunctionDef& function, const NodeDef& node) {
  Frame frame{frame_.context, function.opsets};
  for (const Attribute& fallback : function.defaults) frame.attributes[fallback.name] = &fallback;
  for (const Attribute& attribute : node.attributes) {
    if (const Attribute* given = resolve(attribute)) frame.attributes[attribute.name] = given;
  }
  return Scope(frame, region_, depth_ + 1).run(function.body, find(node.inputs));
}

const FunctionDef* find_function(const Model& model, const NodeDef& node) {
  auto found = std::ranges::find_if(model.functions, [&](const FunctionDef& f) {
    return f.body.name == node.op && f.domain == node.domain && f.overload == node.overload;
  });
  return found == model.functions.end() ? nullptr : &*found;
}

int64_t version_of(const Opsets& opsets, std::string_view domain) {
  auto found = opsets.find(domain);
  return found == opsets.end() ? 0 : found->second;
}

}  // namespace braze::onnx
