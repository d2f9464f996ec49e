#pragma once

#include <gtest/gtest.h>

#include "draft.h"

namespace braze::test {

/// A graph of a few random steps, with nothing folded.
class RandomGraph {
 public:
  explicit RandomGraph(uint64_t seed);

  const Graph& graph() const { return graph_; }

  /// The same graph, as `prim` would have built it.
  std::unique_ptr<Graph> folded() const;

  /// New inputs on each call, with new sizes where those are dynamic.
  std::vector<Array> draw_inputs();

  testing::AssertionResult agree(const std::vector<Array>& actual,
                                 const std::vector<Array>& expected) const;

 private:
  Graph graph_;
  Context context_;
  std::vector<double> tolerances_;
};

}  // namespace braze::test
