#include "onnx/operators.h"

#include "onnx/import.h"
#include "runtime/host_call.h"

namespace braze::onnx {

// The table in each file of operators/.
// clang-format off
#define BRAZE_FAMILIES(X) \
  X(activation) \
  X(attention) \
  X(control) \
  X(conversion) \
  X(creation) \
  X(indexing) \
  X(math) \
  X(microsoft) \
  X(microsoft_decoder) \
  X(microsoft_quantized) \
  X(ml_features) \
  X(ml_linear) \
  X(ml_trees) \
  X(normalization) \
  X(pooling) \
  X(product) \
  X(quantization) \
  X(random) \
  X(recurrent) \
  X(reduction) \
  X(resize) \
  X(sequence) \
  X(shape) \
  X(signal) \
  X(slicing) \
  X(text) \
  X(training) \
  X(vision)
// clang-format on

#define BRAZE_DECLARE(family) Operators family##_operators();
BRAZE_FAMILIES(BRAZE_DECLARE)

namespace {

/// The rows of each operator by their first opset.
using Catalogue = std::map<std::string_view, std::map<int64_t, const Operator*>>;

const Catalogue& catalogue() {
  static const Catalogue kCatalogue = [] {
    Catalogue rows;
#define BRAZE_TABLE(family) family##_operators(),
    for (Operators table : {BRAZE_FAMILIES(BRAZE_TABLE)}) {
      for (const Operator& row : table) {
        invariant(rows[row.name].emplace(row.since, &row).second, "{} is listed twice", row.name);
      }
    }
    return rows;
  }();
  return kCatalogue;
}

}  // namespace

std::string qualified_name(const NodeDef& node) {
  return node.domain.empty() ? node.op : node.domain + "." + node.op;
}

const Operator* find_operator(std::string_view name, int64_t opset) {
  auto rows = catalogue().find(name);
  if (rows == catalogue().end()) return find_custom_op(name) ? &kCustomOperator : nullptr;
  auto later = rows->second.upper_bound(opset);
  return later == rows->second.begin() ? nullptr : std::prev(later)->second;
}

std::map<std::string, int> supported_operators() {
  std::map<std::string, int> first;
  for (const auto& [name, rows] : catalogue()) first.emplace(name, rows.begin()->first);
  return first;
}

}  // namespace braze::onnx
