// The steps that lead to some arrays, as a function that can be replayed into any graph.
#pragma once

#include "nd/step.h"

namespace braze::nd {

/// It holds no array, so it does not change when one is computed.
struct Tape {
  /// Result `number` of an entry, or input `number`.
  struct Source {
    static constexpr int kInput = -1;
    int entry, number;
  };
  struct Entry {
    std::shared_ptr<const Formula> formula;
    std::vector<Source> inputs;
  };

  std::vector<Entry> entries;  ///< Guards come first, as what follows may rely on them.
  std::vector<Source> results;

  Tensors replay(Graph& graph, const Tensors& inputs) const;

  /// The tape as a region of `graph`, whose inputs are as `declare_like` makes them.
  std::shared_ptr<Graph> region(Graph& graph, const Tensors& inputs, size_t variables) const;
};

/// Gives `region` an input like each of `inputs`. After the first few, which are `variables`, a
/// constant or a size is returned as the region's own copy, so that it stays known.
Tensors declare_like(Graph& region, const Tensors& inputs, size_t variables);

/// The tape's inputs are the function's parameters, and then these arrays from outside it.
struct Recording {
  std::shared_ptr<const Tape> tape;
  NdArrays captured;
};

/// Calls `f` on placeholders like `arguments`.
Recording record(const Function& f, const NdArrays& arguments, TraceKind kind = TraceKind::Part);

/// All that is still to be computed for `results`, from arrays that are computed. It adds to
/// `results` the arrays on the way that somebody else holds, if `keeps_held`.
Recording record_pending(NdArrays& results, bool keeps_held);

}  // namespace braze::nd
