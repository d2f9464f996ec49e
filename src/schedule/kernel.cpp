#include "schedule/kernel.h"

#include "base/ranges.h"
#include "schedule/cost.h"
#include "schedule/loops.h"
#include "schedule/row_kernels.h"
#include "schedule/transform.h"

namespace braze::schedule {
namespace {

using loop::Span;
using loop::Value;
using loop::Values;

/// The current task's part of `extents`: see `Pieces`.
Spans share_out(Emitter& emitter, const Shape& extents, int divisible, int64_t positions,
                int lanes) {
  Pieces pieces(extents, divisible, positions, lanes);
  return pieces.at(emitter.task_in(pieces.grid));
}

void emit_map(Emitter& emitter, const Stage& stage) {
  loop::Nest& nest = emitter.nest();
  Index axes = axes_of(stage.shape());
  sym::Exprs offsets = emitter.partition().offsets(stage);
  Loops rows = refine(part(axes, 0, stage.row_axes), offsets);
  Loops inner = refine(part(axes, stage.row_axes), offsets);
  Shape extents = join(rows.extents, inner.extents);
  int divisible = static_cast<int>(rows.extents.size());
  auto index_at = [&](const Index& at) {
    return join(substitute(rows.index, at), substitute(inner.index, part(at, divisible)));
  };
  auto finish = [&](const Index& index) {
    emitter.store(index, emitter.value(stage.value, index));
  };

  bool is_scalar = extents.empty() || stage.is_statistic;
  if (is_scalar || stage.outer_folds.empty() || !inner.extents.empty() || extents.size() < 2) {
    loop::Width width = is_scalar ? loop::Width() : width_for(stage, extents.back(), nest.target());
    Spans spans = share_out(emitter, extents, divisible, positions_per_task(stage),
                            width.lanes * width.vectors);
    for_each(nest, spans, width, [&](const Index& at) { finish(index_at(at)); });
    return;
  }

  // A stencil, such as pooling or a depthwise convolution, folds for a run of neighbours at once.
  int lanes = lanes_for(extents.back(), nest.target());
  Spans spans =
      share_out(emitter, extents, std::max(divisible - 2, 1), positions_per_task(stage), lanes);
  Span line = spans.end()[-2];
  auto emit_runs = [&](const Index& outer, const sym::Expr& first, const sym::Expr& count,
                       int length) {
    for_each(nest, {{0, count, line.extent}, spans.back()}, {lanes}, [&](const Index& at) {
      auto run = map(interval(0, length), [&](int i) {
        return index_at(
            join(outer, Index{nest.name(first + at[0] * length + i, line.extent), at[1]}));
      });
      emitter.fold_together(run);
      nest.interleave([&] { std::ranges::for_each(run, finish); });
    });
  };
  int length = run_length(line.extent, nest.target());
  sym::Expr runs = line.count / length;
  for_each(nest, part(spans, 0, std::ssize(spans) - 2), {}, [&](const Index& outer) {
    emit_runs(outer, line.first, runs, length);
    emit_runs(outer, line.first + runs * length, line.count - runs * length, 1);
  });
}

void emit_transform(Emitter& emitter, const Stage& stage) {
  Shape extents = part(stage.anchor.input(0).shape(), stage.anchor->number);
  int lanes = lanes_for(extents.back(), emitter.nest().target());
  int64_t per_block = product(Shape(stage.anchor->number, stage.anchor->data.shape()[0])).offset();
  Spans spans = share_out(emitter, extents, static_cast<int>(extents.size()) - 1,
                          4 * positions_per_task(stage) / per_block, lanes);
  for_each(emitter.nest(), spans, {lanes},
           [&](const Index& at) { emit_block(emitter, stage, at); });
}

void emit_scan(Emitter& emitter, const Stage& stage) {
  loop::Nest& nest = emitter.nest();
  int axis = stage.value->number;
  const Dim& length = stage.shape()[axis];
  Shape others = join(part(stage.shape(), 0, axis), part(stage.shape(), axis + 1));
  int lanes = axis + 1 < stage.value.rank() ? lanes_for(others.back(), nest.target()) : 1;
  // A wide vector uses more of each page that the walk along the axis comes to.
  while (lanes > 1 && lanes < 64 && others.back() % (2 * lanes) == 0) lanes *= 2;
  int64_t positions = positions_per_task(stage) / std::max<int64_t>(estimate(length), 1) + 1;
  Spans spans = share_out(emitter, others, static_cast<int>(others.size()), positions, lanes);
  Value identity =
      nest.constant(Scalar::identity(*stage.value->scalar, stage.value.dtype()), lanes);
  for_each(nest, spans, {lanes}, [&](const Index& at) {
    nest.fold_over(
        Span::all(length), {}, {identity}, [&](const sym::Expr& step, const Values& total) {
          Index index = join(part(at, 0, axis), Index{step}, part(at, axis));
          Value next = nest.apply(*stage.value->scalar,
                                  {total[0], emitter.value(stage.value.input(0), index)});
          emitter.store(index, next);
          return Values{next};
        });
  });
}

/// Updates that differ along a free axis cannot meet, so only those axes get threads and lanes.
void emit_scatter(Emitter& emitter, const Stage& stage) {
  loop::Nest& nest = emitter.nest();
  Tensor x = stage.value;
  Tensors positions = part(x.inputs(), 2);
  Index axes = axes_of(stage.shape());
  auto is_free = [&](int axis) {
    return std::ranges::any_of(positions, [&](Tensor position) {
      return position->op == Op::Iota && !has_index(position->index[0] - axes[axis]);
    });
  };
  std::vector<int> all = interval(0, static_cast<int>(axes.size()));
  std::vector<int> free = filter(all, is_free);
  int lanes =
      !all.empty() && is_free(all.back()) ? lanes_for(stage.shape().back(), nest.target()) : 1;

  // Few, wide tasks: each reads all the positions, and writes whole cache lines.
  constexpr int64_t kFewestPositions = 32;
  Shape extents = pick(stage.shape(), free);
  int64_t serial =
      estimate(product(stage.shape())) / std::max<int64_t>(estimate(product(extents)), 1);
  int64_t share =
      std::max(positions_per_task(stage) / std::max<int64_t>(serial, 1), kFewestPositions);
  Spans shared = share_out(emitter, extents, static_cast<int>(free.size()), share, lanes);
  Spans spans = whole_spans(stage.shape());
  for (size_t i = 0; i < free.size(); ++i) spans[free[i]] = shared[i];

  for_each(nest, spans, {lanes}, [&](const Index& at) {
    Index target = emitter.position_in(x, positions, at, x);
    Value update = emitter.value(x.input(1), at);
    emitter.store(target,
                  x->scalar ? nest.apply(*x->scalar, {emitter.stored(target), update}) : update);
  });
}

}  // namespace

KernelPlan emit_kernel(const Chain& chain, const Partition& partition, const Target& target,
                       int threads) {
  Emitter emitter(partition, target);
  const Stage& stage = *chain.stages.back();
  emitter.begin(stage);
  if (chain.stages.size() > 1 || stage.product) {
    emit_by_rows(emitter, chain, threads);
  } else if (stage.anchor) {
    emit_transform(emitter, stage);
  } else if (stage.is_scan()) {
    emit_scan(emitter, stage);
  } else if (stage.is_scatter()) {
    emit_scatter(emitter, stage);
  } else {
    emit_map(emitter, stage);
  }
  KernelPlan plan = emitter.finish();
  // With nothing to write there must be no task, as loads may be hoisted out of empty loops.
  Dim written;
  for (const Stage* member : chain.stages) written += product(member->shape());
  plan.tasks *= min(written, 1);
  return plan;
}

}  // namespace braze::schedule
