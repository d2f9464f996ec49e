// The tree ensembles of ai.onnx.ml.
#include <cmath>

#include "onnx/operators/ml_scores.h"
#include "ops/trees.h"

namespace braze::onnx {
namespace {

using Test = TreeNode::Test;

/// One of several attributes that all have `count` entries.
template <class T>
std::vector<T> parallel(std::vector<T> values, size_t count, std::string_view name) {
  require(values.size() == count, "{} has {} entries, but must have {}", name, values.size(),
          count);
  return values;
}

Extents integers(const Node& n, std::string_view name, size_t count) {
  return parallel(n.ints_attr(name), count, name);
}

/// The nodes with their tests, and with their children as the attributes number them.
std::vector<TreeNode> read_nodes(const Node& n, const std::vector<Test>& tests) {
  size_t count = tests.size();
  Extents features = integers(n, "nodes_featureids", count);
  Extents if_true = integers(n, "nodes_truenodeids", count);
  Extents if_false = integers(n, "nodes_falsenodeids", count);
  std::vector values =
      parallel(list_reals(n, {"nodes_values", "nodes_values_as_tensor", "nodes_splits"}), count,
               "the list of thresholds");
  Extents passes_nan = n.ints_attr("nodes_missing_value_tracks_true");
  passes_nan.resize(count);
  std::vector<TreeNode> nodes;
  for (size_t i = 0; i < count; ++i) {
    nodes.push_back(
        {tests[i], features[i], {values[i]}, passes_nan[i] != 0, if_true[i], if_false[i]});
  }
  return nodes;
}

Test test_named(const std::string& name) {
  constexpr std::string_view kNames[] = {"BRANCH_LEQ", "BRANCH_LT",  "BRANCH_GTE",    "BRANCH_GT",
                                         "BRANCH_EQ",  "BRANCH_NEQ", "BRANCH_MEMBER", "LEAF"};
  require(contains(kNames, name), "the mode \"{}\" is not one of {}", name, kNames);
  return static_cast<Test>(std::ranges::find(kNames, name) - kNames);
}

/// The older encoding, which names a node by its tree and its number in that tree. The attributes
/// of the votes start with `role`.
Forest read_named_forest(const Node& n, const std::string& role, int64_t targets) {
  Forest forest{read_nodes(n, map(n.strings_attr("nodes_modes"), test_named)), {}, targets};
  size_t count = forest.nodes.size();
  Extents trees = integers(n, "nodes_treeids", count);
  Extents numbers = integers(n, "nodes_nodeids", count);
  std::map<std::pair<int64_t, int64_t>, int64_t> positions;
  for (size_t i = 0; i < count; ++i) {
    require(positions.try_emplace({trees[i], numbers[i]}, i).second, "tree {} has two nodes {}",
            trees[i], numbers[i]);
  }
  auto position = [&](int64_t tree, int64_t number) {
    auto found = positions.find({tree, number});
    require(found != positions.end(), "tree {} has no node {}", tree, number);
    return found->second;
  };

  std::vector<bool> is_child(count);
  for (size_t i = 0; i < count; ++i) {
    TreeNode& node = forest.nodes[i];
    if (node.test == Test::Leaf) continue;
    for (int64_t* child : {&node.if_true, &node.if_false})
      is_child[*child = position(trees[i], *child)] = true;
  }
  std::map<int64_t, int64_t> roots;
  for (size_t i = 0; i < count; ++i) {
    if (!is_child[i]) roots.try_emplace(trees[i], i);
  }
  for (int64_t tree : trees) require(roots.contains(tree), "tree {} has a cycle", tree);
  forest.roots = map(roots, [](const auto& entry) { return entry.second; });

  std::vector weights = list_reals(n, {role + "_weights", role + "_weights_as_tensor"});
  Extents voting_trees = integers(n, role + "_treeids", weights.size());
  Extents voting_nodes = integers(n, role + "_nodeids", weights.size());
  Extents votes = integers(n, role + "_ids", weights.size());
  for (size_t i = 0; i < weights.size(); ++i) {
    forest.nodes[position(voting_trees[i], voting_nodes[i])].votes.push_back(
        {votes[i], weights[i]});
  }
  return forest;
}

/// The newer encoding, which numbers the leaves apart from the other nodes.
Forest read_numbered_forest(const Node& n) {
  std::vector<Test> tests = map(list_reals(n, {"nodes_modes"}), [](double mode) {
    require(0 <= mode && mode < static_cast<int>(Test::Leaf), "there is no mode {}", mode);
    return static_cast<Test>(mode);
  });
  Forest forest{read_nodes(n, tests), n.ints_attr("tree_roots"), n.int_attr("n_targets")};
  Extents true_leaves = integers(n, "nodes_trueleafs", tests.size());
  Extents false_leaves = integers(n, "nodes_falseleafs", tests.size());
  std::vector members = list_reals(n, {"membership_values"});
  auto next_member = members.begin();
  for (size_t i = 0; i < tests.size(); ++i) {
    TreeNode& node = forest.nodes[i];
    if (true_leaves[i] != 0) node.if_true = std::ssize(tests) + static_cast<uint32_t>(node.if_true);
    if (false_leaves[i] != 0)
      node.if_false = std::ssize(tests) + static_cast<uint32_t>(node.if_false);
    if (node.test != Test::In) continue;
    auto end = std::find_if(next_member, members.end(), [](double x) { return std::isnan(x); });
    node.values.assign(next_member, end);
    next_member = end == members.end() ? end : end + 1;
  }
  std::vector weights = list_reals(n, {"leaf_weights"});
  Extents targets = integers(n, "leaf_targetids", weights.size());
  for (size_t i = 0; i < weights.size(); ++i)
    forest.nodes.push_back({.votes = {{targets[i], weights[i]}}});
  return forest;
}

enum Aggregate : uint8_t { kAverage, kSum, kMin, kMax };

Tensor aggregate(const Node& n, const Forest& forest, Aggregate how) {
  constexpr ScalarOp kCombiners[] = {ScalarOp::Add, ScalarOp::Add, ScalarOp::Min, ScalarOp::Max};
  Tensor total = vote(forest, feature_rows(n), kCombiners[how]);
  if (how == kAverage) total = total / forest.roots.size();
  std::vector base = list_reals(n, {"base_values", "base_values_as_tensor"});
  if (base.empty()) return total;
  // A classifier's one score is that of the second class, so it takes the last base value.
  return affine(total, {},
                constant_vector(n, forest.targets == 1 ? std::vector{base.back()} : base));
}

Tensor regressor(const Node& n) {
  constexpr Aggregate kChoices[] = {kSum, kAverage, kMin, kMax};
  Aggregate how = kChoices[n.choice("aggregate_function", {"SUM", "AVERAGE", "MIN", "MAX"})];
  Tensor scores = aggregate(n, read_named_forest(n, "target", n.int_attr("n_targets")), how);
  return transformed(cast(scores, DType::F32), read_transform(n));
}

/// Exporters give a model of two classes one score: a margin, or a probability if no vote is
/// negative and nothing transforms it.
Tensors classifier(const Node& n) {
  Forest forest = read_named_forest(n, "class", n.fixed(class_labels(n).dim(0)));
  Extents classes = n.ints_attr("class_ids");
  bool has_one_score = forest.targets == 2 &&
                       std::ranges::adjacent_find(classes, std::not_equal_to()) == classes.end();
  if (!has_one_score) return classified(n, aggregate(n, forest, kSum));
  forest.targets = 1;
  bool is_probability =
      read_transform(n) == Transform::None || read_transform(n) == Transform::Probit;
  for (TreeNode& node : forest.nodes) {
    for (TreeNode::Vote& vote : node.votes) {
      vote.target = 0;
      is_probability = is_probability && vote.weight >= 0;
    }
  }
  Tensor score = aggregate(n, forest, kSum);
  return classified(n, is_probability ? concat({1 - score, score}, 1) : score);
}

Tensor ensemble(const Node& n) {
  int64_t how = n.int_attr("aggregate_function", kSum);
  int64_t transform = n.int_attr("post_transform", 0);
  require(kAverage <= how && how <= kMax, "there is no aggregate_function {}", how);
  require(0 <= transform && transform <= static_cast<int>(Transform::Probit),
          "there is no post_transform {}", transform);
  Tensor scores = aggregate(n, read_numbered_forest(n), static_cast<Aggregate>(how));
  return transformed(cast(scores, n[0].dtype()), static_cast<Transform>(transform));
}

constexpr Operator kTrees[] = {
    {"ai.onnx.ml.TreeEnsembleRegressor", 1, regressor},
    {"ai.onnx.ml.TreeEnsembleClassifier", 1, classifier},
    {"ai.onnx.ml.TreeEnsemble", 5, ensemble},
};

}  // namespace

Operators ml_trees_operators() { return kTrees; }

}  // namespace braze::onnx
