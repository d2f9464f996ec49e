#include "nd/adjoint.h"

#include "base/ranges.h"
#include "ops/ops.h"
#include "schedule/loops.h"

namespace braze::nd {
namespace {

/// The sum of `g` over its axes that are not `kept`, which come in that order. That of a product is
/// a contraction, so the gradient of a matrix product is one.
Tensor sum_onto(Tensor g, const Shape& shape, const std::vector<int>& kept) {
  int rank = static_cast<int>(shape.size());
  std::vector<int> summed = without(interval(0, rank), kept);
  auto arranged = [&](Tensor x) {
    return prim::permute(prim::reshape(x, shape), join(kept, summed));
  };
  int count = static_cast<int>(summed.size());
  if (count == 0) return arranged(g);
  if (g->op == Op::Map && g->scalar == ScalarOp::Mul)
    return prim::contract(arranged(g.input(0)), arranged(g.input(1)), count);
  return prim::reduce(ScalarOp::Add, arranged(g), count);
}

/// Positions along one axis, at even steps. `loops` count through them, from the outermost.
struct Run {
  std::vector<int> loops;
  Dim start, count = 1;
  int64_t step = 1;
};

std::optional<Run> run_of(const sym::Expr& position, const schedule::Loops& all) {
  std::vector<int> waiting = filter(interval(0, static_cast<int>(all.variables.size())),
                                    [&](int i) { return depends_on(position, all.variables[i]); });
  auto step_of = [&](int i) { return slope(position, all.variables[i]); };
  Run run{.start = position};
  for (int i : waiting) {
    if (!step_of(i)) return {};
    run.start = replace(run.start, all.variables[i], 0);
    if (waiting.size() == 1) run.step = step_of(i)->constant().value_or(1);
  }
  while (!waiting.empty()) {
    auto next = std::ranges::find(waiting, run.count * run.step, step_of);
    if (next == waiting.end()) return {};
    run.loops.insert(run.loops.begin(), *next);
    run.count *= all.extents[*next];
    waiting.erase(next);
  }
  return run;
}

/// `g` along `axis` at the positions of `run`, among zeros up to `size`.
Tensor spread(Tensor g, int axis, const Run& run, const Dim& size) {
  int64_t gap = std::abs(run.step);
  Dim first = run.step < 0 ? run.start - (run.count - 1) * gap : run.start;
  if (run.step < 0) g = ops::flip(g, axis);
  auto padded = [](Tensor x, int along, const Dim& before, const Dim& after) {
    Shape front(x.rank());
    Shape back(x.rank());
    std::tie(front[along], back[along]) = std::pair(before, after);
    return ops::pad(x, front, back);
  };
  if (gap > 1)
    g = ops::merge_axes(padded(ops::unsqueeze(g, {axis + 1}), axis + 1, 0, gap - 1), axis,
                        axis + 2);
  return padded(g, axis, first, size - first - run.count * gap);
}

/// The adjoint, if each axis is read in a run of its own.
Tensor by_runs(const Index& index, const Shape& shape, Tensor g) {
  schedule::Loops loops = schedule::refine(axes_of(g.shape()), index);
  std::vector<Run> runs;
  std::vector<int> kept;
  for (const sym::Expr& position : loops.offsets) {
    std::optional<Run> run = run_of(position, loops);
    if (!run || std::ranges::find_first_of(kept, run->loops) != kept.end()) return {};
    kept = join(kept, runs.emplace_back(*run).loops);
  }
  g = prim::reshape(sum_onto(g, loops.extents, kept), map(runs, &Run::count));
  for (int axis = 0; axis < g.rank(); ++axis) g = spread(g, axis, runs[axis], shape[axis]);
  return ops::with_shape(g, shape, "a gradient and its array");
}

}  // namespace

Tensor adjoint_of_view(const Index& index, const Shape& shape, Tensor g) {
  Graph& graph = g.graph();
  if (Tensor found = by_runs(index, shape, g)) return found;
  if (Tensor found = by_runs({flatten(index, shape)}, {product(shape)}, g))
    return prim::reshape(found, shape);
  Index axes = axes_of(g.shape());
  std::vector<int> kept =
      filter(interval(0, g.rank()), [&](int i) { return depends_on(index, axes[i]); });
  Tensor updates = sum_onto(g, g.shape(), kept);
  for (size_t i = 0; i < kept.size(); ++i) axes[kept[i]] = axes_of(updates.shape())[i];
  Tensors positions = map(substitute(index, axes), [&](const sym::Expr& at) {
    return prim::iota(graph, updates.shape(), at);
  });
  return prim::scatter(ops::zeros(graph, {g.dtype(), shape}), updates, positions, ScalarOp::Add);
}

}  // namespace braze::nd
