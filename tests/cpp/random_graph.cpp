#include "random_graph.h"

#include "arrays.h"
#include "base/ranges.h"
#include "passes/rewrite.h"
#include "steps.h"

namespace braze::test {

void take_steps(Draft& d, int count) {
  constexpr int64_t kMostElements = 60000;
  while (count > 0) {
    bool is_layer =
        d.random.one_in(d.context.is_large ? 2 : 8) || (d.context.is_trained && d.pool.empty());
    auto steps = is_layer              ? layer_steps()
                 : d.random.one_in(12) ? control_steps()
                                       : primitive_steps();
    Value x = d.random.of(steps)(d);
    // An error without a bound would check nothing.
    bool can_check = x.is_exact() || x.error < 0.05 * std::min(x.bound, 1e3) + 1e-6;
    if (d.largest(x.size()) > kMostElements || !can_check || (!x.is_exact() && !x.is_bounded()))
      continue;
    d.pool.push_back(x);
    --count;
  }
}

RandomGraph::RandomGraph(uint64_t seed) : context_{Random(seed)} {
  Draft d(graph_, context_, false);
  context_.is_large = d.random.one_in(2);
  context_.is_trained = context_.is_large && d.random.one_in(3);
  for (int i = d.random.below(3); i > 0; --i) {
    Dim size = context_.sizes.emplace_back(graph_.new_symbol());
    d.set_largest(size, context_.is_large ? 40 : 9);
    graph_.add_input({DType::F32, {size}}, {size});
    context_.inputs.push_back(Content::Whole);
  }
  take_steps(d, 1 + d.random.below(d.random.one_in(6) ? 24 : 7));
  // What no other output reads is an output, and now and then one that is read is too.
  for (auto x = d.pool.rbegin(); x != d.pool.rend(); ++x) {
    if (live_nodes(graph_)[x->id()] && !graph_.outputs.empty() && !d.random.one_in(8)) continue;
    graph_.outputs.push_back(x->id());
    tolerances_.push_back(x->error);
  }
}

std::unique_ptr<Graph> RandomGraph::folded() const {
  return rewrite_regions(graph_, [](const Graph& graph) {
    return rewrite(graph, [](auto&&...) { return Tensor(); });
  });
}

std::vector<Array> RandomGraph::draw_inputs() {
  Random& random = context_.random;
  auto symbols = map(context_.sizes, [&](const Dim& size) {
    int64_t most = context_.largest[size.atom()->id];
    return random.one_in(5) ? random.below(2) : random.between(2, most);
  });
  return map(graph_.inputs(), [&](NodeId id) {
    const Node& input = graph_[id];
    Array x = random_array(random, input.type.dtype, evaluate(input.type.shape, symbols),
                           context_.inputs[input.number]);
    // A NaN reaches the same elements in any order of summation, so the bounds hold for the rest.
    if (is_float(x.dtype()) && x.size() > 1 && random.one_in(10))
      Scalar::real(x.dtype(), NAN).store(x, random.below(x.size()));
    return x;
  });
}

testing::AssertionResult RandomGraph::agree(const std::vector<Array>& actual,
                                            const std::vector<Array>& expected) const {
  for (size_t i = 0; i < tolerances_.size(); ++i) {
    auto result = is_close(actual.at(i), expected.at(i), tolerances_[i]);
    if (!result) return result << " in output " << i;
  }
  return testing::AssertionSuccess();
}

}  // namespace braze::test
