#include "passes/simplify.h"

#include "arrays.h"
#include "base/ranges.h"
#include "graph/evaluate.h"
#include "graph/primitives.h"
#include "graph/verify.h"
#include "passes/algebra.h"
#include "random_graph.h"

namespace braze::test {
namespace {

using enum DType;
using enum ScalarOp;

int count(const Graph& graph, Op op, std::optional<ScalarOp> scalar = {}) {
  std::vector<bool> live = live_nodes(graph);
  return static_cast<int>(std::ranges::count_if(interval(0, graph.size()), [&](NodeId id) {
    return live[id] && graph[id].op == op && graph[id].scalar == scalar;
  }));
}

/// Evaluates both sides of `rule` on all pairs of edge values. With a `constant` the second
/// variable is that. Gives whether the rule applied.
bool check_rule(const Rule& rule, DType dtype, std::optional<Scalar> constant, uint64_t slack) {
  Random random(1);
  std::vector<Scalar> xs, ys, ps;
  for (Scalar x : edge_values(dtype)) {
    for (Scalar y : constant ? std::vector{random.any(dtype)} : edge_values(dtype)) {
      xs.insert(xs.end(), {x, random.any(dtype)});
      ys.insert(ys.end(), {y, random.any(dtype)});
      ps.insert(ps.end(), {random.any(Bool), random.any(Bool)});
    }
  }
  Graph graph;
  Shape shape{xs.size()};
  Bindings variables{graph.add_input({dtype, shape}), graph.add_input({dtype, shape}),
                     graph.add_input({Bool, shape})};
  if (constant) variables[1] = prim::fill(prim::scalar(graph, *constant), shape);
  Tensor before;
  try {
    before = build(rule.before, variables);
  } catch (const Error&) {
    return false;  // Its ops do not take this dtype.
  }
  Tensor after = apply_first({&rule, 1}, before);
  if (!after) return false;
  // The C library's f64 pow can be a place off, where the product or root for it is not.
  if (dtype == F64 && rule.before.op == Pow) slack = 1;
  graph.outputs = {before.id(), after.id()};
  ThreadPool threads(1);
  auto sides = evaluate(graph, std::vector{array_of(xs), array_of(ys), array_of(ps)}, threads);
  for (int64_t i = 0; i < std::ssize(xs); ++i) {
    Scalar a = Scalar::at(sides[0], i);
    Scalar b = Scalar::at(sides[1], i);
    EXPECT_TRUE(is_identical(a, b) || std::max(a.bits, b.bits) - std::min(a.bits, b.bits) <= slack)
        << fmt::format("{} on {} at {}, {}: {} became {}", rule.name, dtype, xs[i],
                       constant.value_or(ys[i]), a, b);
  }
  return true;
}

void check_rules(std::span<const Rule> rules, uint64_t slack) {
  for (const Rule& rule : rules) {
    bool applies = false;
    for (DType dtype : {Bool, I8, U8, I64, F32, F64}) {
      bool always = check_rule(rule, dtype, {}, slack);
      for (Scalar y : always ? std::vector<Scalar>{} : edge_values(dtype))
        applies |= check_rule(rule, dtype, y, slack);
      applies |= always;
    }
    EXPECT_TRUE(applies) << rule.name << " never applies";
  }
}

TEST(Algebra, ExactRulesKeepEveryBit) { check_rules(exact_rules(), 0); }
TEST(Algebra, RoundingRulesStayWithinOnePlace) { check_rules(rounding_rules(), 1); }

TEST(Algebra, MergedCastsKeepEveryBit) {
  ThreadPool threads(1);
  int merged = 0;
  for (DType from : number_dtypes()) {
    Array values = array_of(edge_values(from));
    for (DType via : number_dtypes()) {
      for (DType to : number_dtypes()) {
        Graph graph;
        Tensor twice = prim::cast(prim::cast(graph.add_input({from, {values.size()}}), via), to);
        Tensor once = merge_casts(twice);
        if (!once) continue;
        ++merged;
        graph.outputs = {once.id(), twice.id()};
        auto sides = evaluate(graph, {&values, 1}, threads);
        EXPECT_TRUE(is_close(sides[0], sides[1])) << fmt::format("{} {} {}", from, via, to);
      }
    }
  }
  EXPECT_GT(merged, 100);
}

TEST(Simplify, KeepsTheValuesOfRandomGraphs) {
  ThreadPool threads(1);
  for (uint64_t seed : seeds(300)) {
    RandomGraph sample(seed);
    std::unique_ptr<Graph> simple = simplify(sample.graph());
    verify(*simple);
    std::vector<Array> inputs = sample.draw_inputs();
    ASSERT_TRUE(
        sample.agree(evaluate(*simple, inputs, threads), evaluate(sample.graph(), inputs, threads)))
        << fmt::format("\nseed {}:\n{}simplified:\n{}", seed, to_string(sample.graph()),
                       to_string(*simple));
  }
}

TEST(Simplify, ChangesRoundingOnlyAheadOfApproximations) {
  for (auto [consumer, divisions] : {std::pair{Floor, 1}, {Neg, 1}, {Erf, 0}}) {
    Graph graph;
    Tensor x = graph.add_input({F32, {4}});
    Tensor quotient =
        prim::map(Div, {x, prim::fill(prim::scalar(graph, Scalar::real(F32, 49)), {4})});
    graph.outputs = {prim::map(consumer, {quotient}).id()};
    EXPECT_EQ(count(*simplify(graph), Op::Map, Div), divisions) << to_string(consumer);
  }
}

TEST(Simplify, HoistsWhatNoTripChangesAndCannotFail) {
  Graph graph;
  Type row{F32, {4}};
  Type position{I64, {4}};
  std::shared_ptr<Graph> body = graph.sibling();
  Tensor state = body->add_input(row);
  Tensor same = body->add_input(row);
  Tensor looked_up = prim::gather(prim::map(Exp, {same}), {body->add_input(position)});
  Tensor next = prim::map(Add, {state, looked_up});
  body->outputs = ids_of({prim::cast(prim::reduce(Min, next, 1), Bool), next, same, next});
  Tensor x = graph.add_input(row);
  Tensors results =
      prim::while_loop(graph.add_input({Bool, {}}), {x, x}, {graph.add_input(position)}, body);
  graph.outputs = ids_of({results[0], results[1]});

  std::unique_ptr<Graph> simple = simplify(graph);
  const Node& loop = (*simple)[(*simple)[simple->outputs[0]].inputs[0]];
  EXPECT_EQ(count(*simple, Op::Map, Exp), 1);
  EXPECT_EQ(count(*loop.regions[0], Op::Map, Exp), 0);
  EXPECT_EQ(count(*loop.regions[0], Op::Gather), 1);
  EXPECT_EQ(loop.results.size(), 1);
  EXPECT_EQ(simple->outputs[1], simple->inputs()[0]);
}

}  // namespace
}  // namespace braze::test
