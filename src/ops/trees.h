#pragma once

#include "graph/graph.h"

namespace braze::ops {

struct TreeNode {
  enum class Test : uint8_t { LessEqual, Less, GreaterEqual, Greater, Equal, NotEqual, In, Leaf };

  struct Vote {
    int64_t target;
    double weight;
  };

  Test test = Test::Leaf;
  int64_t feature = 0;
  std::vector<double> values;  ///< What the feature is tested against: one, or a set for `In`.
  bool passes_nan = false;
  int64_t if_true = 0;  ///< A position in `Forest::nodes`, as are `if_false` and the roots.
  int64_t if_false = 0;
  std::vector<Vote> votes;  ///< Of a leaf.
};

struct Forest {
  std::vector<TreeNode> nodes;
  std::vector<int64_t> roots;
  int64_t targets = 1;
};

/// f64[rows, targets]: the votes of the leaves that each row of `x` reaches, combined with Add, Min
/// or Max. A target with no vote gets 0. A forest that is not well formed is the user's error.
Tensor vote(const Forest& forest, Tensor x, ScalarOp combiner);

}  // namespace braze::ops
