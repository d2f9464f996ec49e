// From an ONNX model to a graph of primitives.
//
// Import is a partial evaluator. It starts from what the model declares. Where that is too little
// (an input's rank, a sequence's length, an axis that is fed), it takes the rest from an example of
// the inputs, and the resulting `Interface` fits only inputs that agree in those respects.
#pragma once

#include "braze/value.h"
#include "graph/graph.h"
#include "onnx/model.h"

namespace braze::onnx {

/// One value for each of `Model::graph.inputs`, with `Form::None` where none is fed. The caller has
/// checked them against the declared kinds, dtypes, ranks and numeric sizes.
using Feeds = std::span<const Value>;

/// How a model's inputs and outputs map to a graph's. It refers to neither of them.
struct Interface {
  /// Whether the graph is right for `feeds`. If not, import again with them as the example.
  bool fits(Feeds feeds) const;

  /// The graph's inputs, for feeds that fit.
  std::vector<Array> arguments(Feeds feeds) const;

  /// Which of the graph's outputs the `wanted` results take. Empty stands for all, in both.
  std::vector<bool> arrays_for(const std::vector<int>& wanted) const;

  /// The model's outputs, then the extra ones, from the graph's outputs.
  std::vector<Value> results(std::vector<Array> arrays) const;

  struct Input {
    Form form = Form::None;
    std::vector<Type> parts;         ///< Each size is a number or a symbol.
    std::vector<Array> fixed_parts;  ///< If any, the elements that the graph has built in.
  };
  struct Output {
    Form form = Form::None;
    int parts = 0;
    bool packed = false;  ///< A sequence in the two parts that `ops::Packed` describes.
  };

  std::vector<Input> inputs;
  std::vector<Output> outputs;
  std::vector<std::pair<sym::Expr, int64_t>> fixed_sizes;  ///< What it assumes of the symbols.
  int symbol_count = 0;
};

struct ImportOptions {
  std::optional<Feeds> example;
  std::vector<std::string> extra_outputs;  ///< Names of values in the main graph.

  /// Makes no guess about broadcasting. For when a run has thrown `WrongGuess`.
  bool general = false;
};

struct Imported {
  std::unique_ptr<Graph> graph;  ///< Its constants refer to the model's memory, and keep it alive.
  Interface interface;
};

/// Thrown where there is no example and one is needed: import again at the first run.
struct NeedsExample : Error {
  using Error::Error;
};

Imported import_model(const Model& model, const ImportOptions& options = {});

/// The operators that `model` uses and Braze lacks, each once, as "domain.Name (opset 3)".
std::vector<std::string> unsupported_operators(const Model& model);

/// Each operator that Braze has, with its domain unless that is the standard one, and the first
/// opset that it is imported for.
std::map<std::string, int> supported_operators();

}  // namespace braze::onnx
