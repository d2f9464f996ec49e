// Lays a forest out as runtime/host/trees.h describes. Features become unsigned keys, each twice:
// once with NaN as the least key, and once with NaN as the greatest. Any test is then a few
// thresholds on one of the two.
#include "ops/trees.h"

#include <cmath>
#include <set>

#include "base/error.h"
#include "base/ranges.h"
#include "ops/expect.h"
#include "ops/ops.h"
#include "ops/ordering.h"
#include "runtime/host/trees.h"

namespace braze::ops {
namespace {

using Test = TreeNode::Test;

/// The keys of f32 or f64 numbers.
struct KeySpace {
  DType real;

  DType dtype() const { return real == DType::F64 ? DType::U64 : DType::U32; }
  uint64_t zero() const { return uint64_t{1} << (8 * size_of(real) - 1); }
  uint64_t highest() const { return 2 * zero() - 1; }

  /// The greatest key of a number below `value`, or also equal to it.
  uint64_t last_below(double value, bool or_equal) const {
    Scalar nearest = Scalar::real(real, value);
    bool counts = nearest.to_real() < value || (or_equal && nearest.to_real() == value);
    return zero() + order_key(nearest) - (counts ? 0 : 1);
  }

  Tensor keys(Tensor x) const {
    Tensor high = prim::bitcast(order_keys(x), dtype()) ^ zero();
    return concat({where(is_nan(x), 0, high), high}, 1);
  }
};

/// A test as a function of the key, whose answer flips just after each of `flips`.
struct Steps {
  bool first;
  std::vector<uint64_t> flips;
  bool answer(size_t step) const { return first != (step % 2 == 1); }
};

Steps steps_of(const TreeNode& node, KeySpace space) {
  std::vector numbers = filter(node.values, [](double value) { return !std::isnan(value); });
  if (numbers.empty()) return {node.test == Test::NotEqual};
  switch (node.test) {
    case Test::LessEqual: return {true, {space.last_below(numbers[0], true)}};
    case Test::Less: return {true, {space.last_below(numbers[0], false)}};
    case Test::GreaterEqual: return {false, {space.last_below(numbers[0], false)}};
    case Test::Greater: return {false, {space.last_below(numbers[0], true)}};
    default: break;
  }
  Steps steps{node.test == Test::NotEqual};
  for (double member : std::set(numbers.begin(), numbers.end())) {
    for (bool or_equal : {false, true}) steps.flips.push_back(space.last_below(member, or_equal));
  }
  return steps;
}

struct Split {
  uint64_t feature = 0;
  uint64_t threshold = 0;
  std::optional<uint64_t> child;  ///< A leaf has none.
  uint64_t leaf = 0;
};

class Layout {
 public:
  Layout(const Forest& forest, KeySpace space, int64_t features)
      : forest_(forest), space_(space), features_(features), done_(forest.nodes.size()) {
    for (int64_t root : forest.roots) add_root(add_tree(root));
    while (roots_.size() % host::kTreeLanes != 0) add_root(add_leaf({}));
  }

  /// The inputs of `walk_trees` from the splits to the weights.
  Tensors tables(Graph& graph) const {
    auto vector = [](const auto& values) { return Array::of(values, {std::ssize(values)}); };
    Array splits = space_.real == DType::F64
                       ? vector(words_)
                       : vector(std::vector<uint32_t>(words_.begin(), words_.end()));
    return map(std::vector{splits, vector(roots_), vector(sweeps()), vector(starts_),
                           vector(targets_), vector(weights_)},
               [&](const Array& table) { return prim::constant(graph, table); });
  }

 private:
  std::vector<uint32_t> sweeps() const {
    constexpr size_t kMostForTree = 256;
    std::vector<uint32_t> result;
    for (uint32_t root : roots_) {
      size_t start = result.size();
      result.push_back(0);
      for (std::set<uint64_t, std::greater<>> waiting{root}; !waiting.empty();) {
        uint64_t name = waiting.extract(waiting.begin()).value();
        uint64_t child = words_[name + host::kChild];
        if (child == name) continue;
        waiting.insert({child, child + 1});
        result.push_back(name);
        ++result[start];
      }
      if (result.size() > kMostForTree * roots_.size()) return {};
    }
    return result;
  }

  /// Returns the name of `low`.
  uint64_t add_pair(const Split& low, const Split& high) {
    uint64_t pair = words_.size();
    require(pair < INT32_MAX, "the trees have more than 2^28 nodes");
    words_.resize(pair + host::kPairWords);
    for (uint64_t name : {pair, pair + 1}) {
      const Split& split = name == pair ? low : high;
      words_[name + host::kFeature] = split.feature;
      words_[name + host::kThreshold] = split.threshold;
      words_[name + host::kChild] = split.child.value_or(name);
      words_[name + host::kLeaf] = split.leaf;
    }
    return pair;
  }

  void add_root(const Split& root) { roots_.push_back(add_pair(root, root)); }

  Split add_leaf(const std::vector<TreeNode::Vote>& votes) {
    for (auto [target, weight] : votes) {
      require(0 <= target && target < forest_.targets, "a leaf votes for target {} of {}", target,
              forest_.targets);
      targets_.push_back(static_cast<int32_t>(target));
      weights_.push_back(weight);
    }
    starts_.push_back(static_cast<int32_t>(targets_.size()));
    return {.threshold = space_.highest(), .leaf = starts_.size() - 2};
  }

  Split add_test(const TreeNode& node) {
    Steps steps = steps_of(node, space_);
    uint64_t feature = node.feature;
    if (steps.first != node.passes_nan && steps.answer(steps.flips.size()) == node.passes_nan) {
      feature += features_;
    } else if (steps.first != node.passes_nan) {
      steps = {node.passes_nan, join(std::vector<uint64_t>{0}, steps.flips)};
    }
    auto bisect = [&](auto& self, size_t first, size_t last) -> Split {
      if (first == last) return *done_[steps.answer(first) ? node.if_true : node.if_false];
      size_t middle = (first + last) / 2;
      Split low = self(self, first, middle);
      return {feature, steps.flips[middle], add_pair(low, self(self, middle + 1, last))};
    };
    return bisect(bisect, 0, steps.flips.size());
  }

  /// Adds each node after its children.
  Split add_tree(int64_t root) {
    auto is_missing = [&](int64_t id) {
      require(0 <= id && id < std::ssize(done_), "a tree refers to node {} of {}", id,
              done_.size());
      return !done_[id];
    };
    std::vector<int64_t> path;
    if (is_missing(root)) path.push_back(root);
    while (!path.empty()) {
      require(path.size() <= done_.size(), "a tree has a cycle");
      const TreeNode& node = forest_.nodes[path.back()];
      bool is_leaf = node.test == Test::Leaf;
      if (!is_leaf && (is_missing(node.if_true) || is_missing(node.if_false))) {
        path.push_back(done_[node.if_true] ? node.if_false : node.if_true);
      } else {
        done_[path.back()] = is_leaf ? add_leaf(node.votes) : add_test(node);
        path.pop_back();
      }
    }
    return *done_[root];
  }

  const Forest& forest_;
  KeySpace space_;
  int64_t features_;
  std::vector<std::optional<Split>> done_;
  std::vector<uint64_t> words_;
  std::vector<uint32_t> roots_;
  std::vector<int32_t> starts_{0};
  std::vector<int32_t> targets_;
  std::vector<double> weights_;
};

}  // namespace

Tensor vote(const Forest& forest, Tensor x, ScalarOp combiner) {
  Graph& graph = x.graph();
  require(0 < forest.targets && forest.targets < INT32_MAX, "trees cannot have {} targets",
          forest.targets);
  int64_t features = 1;
  for (const TreeNode& node : forest.nodes) {
    if (node.test == Test::Leaf) continue;
    require(0 <= node.feature && node.feature < INT32_MAX, "a tree tests feature {}", node.feature);
    features = std::max(features, node.feature + 1);
  }
  require_at_most(graph, features, with_rank(x, 2, "the input").dim(1),
                  "the trees test {} features, but the input has {}", {features, x.dim(1)});
  x = narrow(is_float(x.dtype()) ? widen(x) : cast(x, DType::F64), 1, 0, features);
  KeySpace space{x.dtype()};
  Tensors settings{from_size(graph, forest.targets), from_size(graph, static_cast<int>(combiner))};
  Tensors inputs =
      join(Tensors{space.keys(x)}, Layout(forest, space, features).tables(graph), settings);
  return prim::call("walk_trees", inputs, {{DType::F64, {x.dim(0), forest.targets}}})[0];
}

}  // namespace braze::ops
