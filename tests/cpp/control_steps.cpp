#include "base/ranges.h"
#include "graph/primitives.h"
#include "graph/scope.h"
#include "steps.h"

namespace braze::test {
namespace {

using enum ScalarOp;
using enum DType;

/// A region's draft, whose pool starts with inputs that stand for `arguments`.
struct Region {
  Region(Draft& outer, const std::vector<Value>& arguments)
      : graph(outer.graph.sibling()), draft(*graph, outer.context, true) {
    for (const Value& x : arguments)
      draft.pool.push_back({graph->add_input(x.type()), x.bound, x.error});
  }

  std::shared_ptr<Graph> graph;
  Draft draft;
};

Tensors tensors(const std::vector<Value>& values) { return {values.begin(), values.end()}; }

/// An i64 scalar from 0 to 3.
Value small_count(Draft& d) { return d.map(Abs, {d.leaf({I64, {}}, Content::Whole)}); }

Value bound_size(Draft& d) {
  Dim size = prim::bind(small_count(d), {0, 3});
  if (size.atom()) d.set_largest(size, 3);
  Value x = d.choose([](const Value& y) { return y.rank() < 5; }, F32);
  Shape shape = join(x.shape(), Shape{size});
  return d.view(x, shape, part(axes_of(shape), 0, x.rank()));
}

Value non_zero(Draft& d) {
  Value x = d.choose([](const Value& y) { return is_comparable(y) && y.rank() > 0; }, F32);
  Dim count = d.graph.new_symbol();
  d.set_largest(count, d.largest(x.size()));
  return {prim::call("non_zero", {d.map(Cast, {x}, Bool)}, {{I64, {x.rank(), count}}}, {count})[0]};
}

Value branches(Draft& d) {
  std::vector arguments{any_value(d), any_value(d)};
  Region regions[] = {{d, arguments}, {d, arguments}};
  std::vector<std::vector<Value>> outputs(2);
  for (Region& region : regions) {
    take_steps(region.draft, d.random.below(3));
    for (int i = 0; i < 2; ++i) {
      Value last = filter(region.draft.pool, [&](const Value& x) {
                     return x.dtype() == arguments[i].dtype() && x.rank() == arguments[i].rank();
                   }).back();
      outputs[i].push_back(last);
      region.graph->outputs.push_back(last.id());
    }
  }
  Value condition = d.map(Less, {small_count(d), d.number(2, {I64, {}})});
  Tensors results =
      prim::if_else(condition, tensors(arguments), regions[0].graph, regions[1].graph);
  int i = d.random.below(2);
  const Value& a = outputs[i][0];
  const Value& b = outputs[i][1];
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (!contains(results[i].input(0)->binds, results[i].dim(axis))) continue;
    d.set_largest(results[i].dim(axis), std::max(d.largest(a.dim(axis)), d.largest(b.dim(axis))));
  }
  return {results[i], std::max(a.bound, b.bound), std::max(a.error, b.error)};
}

/// Carries a counter, a state, a value that stays as it is and one that grows.
Value loop(Draft& d) {
  Value state = d.choose([](const Value& x) { return is_summable(x) && x.is_exact(); }, F32);
  Value trips = small_count(d);
  std::vector<Value> carried{
      d.number(0, trips.type()), {state, std::max(state.bound, 9.0)}, any_value(d)};
  std::vector captured{trips, any_value(d)};
  Region body(d, carried);
  Draft& inner = body.draft;
  Dim length = d.graph.new_symbol();
  d.set_largest(length, 4);
  Value history{body.graph->add_input({I64, {length}}, {length})};
  for (const Value& x : captured)
    inner.pool.push_back({body.graph->add_input(x.type()), x.bound, x.error});
  std::vector<Value> inputs = inner.pool;
  take_steps(inner, d.random.below(4));

  Value count = inner.map(Add, {inputs[0], inner.number(1, trips.type())});
  Value next = inner.map(
      Sub, {inner.operand(state.type(), [](auto& x) { return is_summable(x) && x.is_exact(); }),
            inputs[1]});
  next = inner.map(
      Max, {inner.map(Min, {next, inner.number(9, next.type())}), inner.number(-9, next.type())});
  Value collected = inner.pool.back().rank() < 5 ? inner.pool.back() : count;
  sym::Exprs local = bound_symbols(*body.graph);
  if (std::ranges::any_of(collected.shape(),
                          [&](auto& size) { return depends_on_any(size, local); }))
    collected = count;
  body.graph->outputs = ids_of({inner.map(Less, {count, inputs[3]}), count, next, inputs[2],
                                inner.concat({history, inner.reshape(count, {1})}, 0), collected});

  Tensors results =
      prim::while_loop(d.map(Less, {carried[0], trips}),
                       join(tensors(carried), Tensors{d.leaf({I64, {1}}, Content::Whole)}),
                       tensors(captured), body.graph);
  d.set_largest(results[3].dim(0), 4);
  d.set_largest(results[4].dim(0), 3);
  Value last{results[4], collected.bound, collected.error};
  return d.random.of<Value>({{results[1], carried[1].bound},
                             {results[2], carried[2].bound, carried[2].error},
                             {results[3]},
                             last,
                             last});
}

constexpr Step kSteps[] = {bound_size, non_zero, branches, branches, loop, loop};

}  // namespace

std::span<const Step> control_steps() { return kSteps; }

}  // namespace braze::test
