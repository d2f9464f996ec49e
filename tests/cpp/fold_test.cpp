#include "graph/fold.h"

#include "arrays.h"
#include "base/ranges.h"
#include "graph/evaluate.h"
#include "graph/primitives.h"
#include "graph/verify.h"
#include "passes/rewrite.h"
#include "random_graph.h"

namespace braze::test {
namespace {

using enum DType;
using enum ScalarOp;

class Fold : public testing::Test {
 protected:
  Tensor integers(const std::vector<int64_t>& values) {
    return prim::constant(graph, Array::of(values, {std::ssize(values)}));
  }
  Tensor number(int64_t value, const Shape& shape) {
    return prim::fill(prim::scalar(graph, Scalar::integer(I64, value)), shape);
  }

  Graph graph;
  ThreadPool threads{1};
  Dim n = graph.new_symbol();
  Dim m = graph.new_symbol();
  Tensor x = graph.add_input({F32, {n, m, 8}}, {n, m});
  Tensor shape = prim::sizes(graph, I64, {3}, x.shape());
};

TEST_F(Fold, KeepsTheValuesOfRandomGraphs) {
  for (uint64_t seed : seeds(300)) {
    RandomGraph sample(seed);
    std::unique_ptr<Graph> folded = sample.folded();
    verify(*folded);
    std::vector<Array> inputs = sample.draw_inputs();
    ASSERT_TRUE(
        sample.agree(evaluate(*folded, inputs, threads), evaluate(sample.graph(), inputs, threads)))
        << fmt::format("\nseed {}:\n{}folded:\n{}", seed, to_string(sample.graph()),
                       to_string(*folded));
  }
}

TEST_F(Fold, KeepsTheValuesOfArithmeticOnSizes) {
  int known = 0;
  for (uint64_t seed : seeds(2000)) {
    Graph raw;
    Context context{Random(seed)};
    Draft d(raw, context, false);
    Shape sizes{raw.new_symbol(), raw.new_symbol()};
    raw.add_input({U8, sizes}, sizes);
    Shape three{3};
    std::vector<Value> values{
        d.add({.op = Op::Sizes, .type = {I64, three}, .index = {sizes[0], 5, sizes[1]}}),
        d.iota(three, sym::index(0, 3) - sizes[0]), d.constant({I64, three}, Content::Whole),
        d.constant({I64, three}, Content::Any),
        d.number(d.random.of({-1, 0, 2, 1 << 20}), {I64, three})};
    for (int i = 0; i < 4; ++i) {
      ScalarOp op = d.random.of(scalar_ops()).op;
      DType dtype = d.random.of({I64, I64, I64, I64, Bool, U8, U64});
      if (!accepts(op, dtype) || op == Cast || op == Bitcast) continue;
      auto operands = map(interval(0, info(op).arity), [&](int k) {
        return d.map(Cast, {d.random.of(values)}, op == Select && k == 0 ? Bool : dtype);
      });
      raw.outputs.push_back(values.emplace_back(d.map(op, operands)).id());
    }
    auto folded = rewrite(raw, [](auto&&...) { return Tensor(); });
    for (NodeId id : folded->outputs) known += known_elements({folded.get(), id}).has_value();
    for (const Extents& extents : {Extents{0, 0}, {1, 3}, {7, 2}, {0, 1 << 30}}) {
      std::vector inputs{Array(U8, extents)};
      auto expected = evaluate(raw, inputs, threads);
      auto actual = evaluate(*folded, inputs, threads);
      for (size_t i = 0; i < actual.size(); ++i) {
        ASSERT_TRUE(is_close(actual[i], expected[i])) << fmt::format(
            "\nseed {} at {}:\n{}folded:\n{}", seed, extents, to_string(raw), to_string(*folded));
      }
    }
  }
  EXPECT_GT(known, 2000);
}

TEST_F(Fold, AChainOfShapeOpsVanishes) {
  Tensor rows = prim::reduce(Mul, prim::gather(shape, {integers({0, -2})}), 1);
  Tensor target = prim::assemble({3}, {prim::reshape(rows, {1}), integers({-1, 4})}, {{0}, {1}});
  Tensor is_free = prim::map(Equal, {target, number(-1, {3})});
  Tensor settled = prim::map(Select, {is_free, number(2, {3}), target});
  EXPECT_TRUE(known_elements(settled) == (Shape{n * m, 2, 4}));
}

TEST_F(Fold, ASizeThatOverflowsI32IsAnError) {
  Tensor doubled = prim::cast(prim::cast(prim::map(Add, {shape, shape}), I32), I64);
  EXPECT_TRUE(known_elements(doubled) == (Shape{2 * n, 2 * m, 16}));
  EXPECT_NO_THROW(evaluate(graph, std::vector{Array(F32, {0, 1 << 29, 8})}, threads));
  EXPECT_THROW(evaluate(graph, std::vector{Array(F32, {0, 1 << 30, 8})}, threads), Error);
}

TEST_F(Fold, ABroadcastNeverBecomesALargeLiteral) {
  Shape wide{1000, 1000, 2};
  Tensor pair = prim::view(integers({1, 2}), wide, {axes_of(wide)[2]});
  Tensor sum = prim::map(Add, {pair, number(1, wide)});
  ASSERT_EQ(sum->op, Op::View);
  EXPECT_TRUE(known_elements(sum.input(0)) == (Shape{2, 3}));
}

TEST_F(Fold, AGatherThatIsKnownToBeInRangeIsAView) {
  Shape rows{n, m};
  auto axis = [&](int i) { return prim::iota(graph, rows, axes_of(rows)[i]); };
  EXPECT_EQ(prim::gather(x, {axis(0), axis(1), number(-8, rows)})->op, Op::View);
  EXPECT_EQ(prim::gather(x, {axis(0), axis(1), number(8, rows)})->op, Op::Gather);
  EXPECT_EQ(prim::gather(x, {axis(0), axis(1), axis(1)})->op, Op::Gather);
}

TEST_F(Fold, ABadConstantIndexFailsOnlyWhenItRuns) {
  graph.outputs = {prim::gather(integers({1, 2}), {integers({2})}).id()};
  EXPECT_THROW(evaluate(graph, std::vector{Array(F32, {0, 0, 8})}, threads), Error);
}

TEST_F(Fold, ABoundValueIsCheckedAfterEveryPass) {
  Dim count = prim::bind(graph.add_input({I64, {}}), {0, 4});
  graph.outputs = {number(7, {count}).id()};
  auto next = rewrite(graph, [](auto&&...) { return Tensor(); });
  auto run = [&](int64_t value) {
    return evaluate(*next, std::vector{Array(F32, {0, 0, 8}), Array::of<int64_t>({value}, {})},
                    threads);
  };
  EXPECT_EQ(run(4)[0].size(), 4);
  EXPECT_THROW(run(5), Error);
  EXPECT_THROW(run(-1), Error);
}

}  // namespace
}  // namespace braze::test
