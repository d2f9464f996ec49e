#include "onnx/import.h"

#include <utility>

#include "onnx/operators.h"
#include "onnx/scope.h"

namespace braze::onnx {
namespace {

/// A later one may change what any operator means.
constexpr int64_t kNewestOpset = 29;

Imported import_with(const Model& model, const ImportOptions& options, const Pins& pins) {
  Imported imported{std::make_unique<Graph>(), {}};
  Graph& graph = *imported.graph;
  graph.may_guess = !options.general;
  Inputs inputs(model.graph, options.example, pins, graph, imported.interface);
  Context context{model, inputs};
  Frame frame{context, model.opsets};
  Region region{graph};
  Scope scope(frame, region);
  Traceds outputs = scope.run(model.graph, inputs.values());
  outputs = join(outputs, scope.find(options.extra_outputs));
  graph.outputs = ids_of(parts_of(outputs));
  for (const Traced& output : outputs) {
    imported.interface.outputs.push_back(
        {output.form, static_cast<int>(output.parts.size()), output.packed});
  }
  return imported;
}

}  // namespace

std::vector<std::string> unsupported_operators(const Model& model) {
  std::set<std::string> missing;
  std::set<const FunctionDef*> called;
  std::vector<std::pair<const GraphDef*, const Opsets*>> pending{{&model.graph, &model.opsets}};
  while (!pending.empty()) {
    auto [graph, opsets] = pending.back();
    pending.pop_back();
    for (const NodeDef& node : graph->nodes) {
      for (const GraphDef* inner : subgraphs(node.attributes)) pending.emplace_back(inner, opsets);
      int64_t opset = version_of(*opsets, node.domain);
      if (const FunctionDef* function = find_function(model, node)) {
        if (!called.insert(function).second) continue;
        for (const GraphDef* inner :
             join(subgraphs(function->defaults), std::vector{&function->body})) {
          pending.emplace_back(inner, &function->opsets);
        }
      } else if (!find_operator(qualified_name(node), opset)) {
        missing.insert(fmt::format("{} (opset {})", qualified_name(node), opset));
      }
    }
  }
  return {missing.begin(), missing.end()};
}

Imported import_model(const Model& model, const ImportOptions& options) {
  int64_t opset = version_of(model.opsets, "");
  require(opset <= kNewestOpset, "the model has opset {}, and the newest that Braze knows is {}",
          opset, kNewestOpset);
  std::vector<std::string> missing = unsupported_operators(model);
  require(missing.empty(), "unsupported operators: {}", fmt::to_string(fmt::join(missing, ", ")));
  for (Pins pins;;) {
    try {
      return import_with(model, options, pins);
    } catch (Pins& more) {
      pins.values.merge(more.values);
      pins.shapes.merge(more.shapes);
    } catch (const NeedsExample&) {
      throw;
    } catch (const Error&) {
      // The mistake may be only in the names of the sizes.
      if (std::exchange(pins.ignores_names, true)) throw;
    }
  }
}

}  // namespace braze::onnx
