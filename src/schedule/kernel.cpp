#include "schedule/kernel.h"

#include "base/ranges.h"
#include "schedule/cost.h"
#include "schedule/loops.h"
#include "schedule/map_chains.h"
#include "schedule/map_kernels.h"
#include "schedule/row_kernels.h"
#include "schedule/transform.h"

namespace braze::schedule {
namespace {

using loop::Span;
using loop::Value;
using loop::Values;

void emit_transform(Emitter& emitter, const Stage& stage) {
  Shape extents = part(stage.anchor.input(0).shape(), stage.anchor->number);
  int lanes = lanes_for(extents.back(), emitter.nest().target());
  int64_t per_block = product(Shape(stage.anchor->number, stage.anchor->data.shape()[0])).offset();
  Spans spans = emitter.share_out(extents, static_cast<int>(extents.size()) - 1,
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
  constexpr int kLanesForOpenSize = 32;
  if (lanes > 1 && !others.back().is_constant()) lanes = kLanesForOpenSize;
  while (lanes > 1 && lanes < 64 && others.back() % (2 * lanes) == 0) lanes *= 2;
  int64_t positions = positions_per_task(stage) / std::max<int64_t>(estimate(length), 1) + 1;
  Spans spans = emitter.share_out(others, static_cast<int>(others.size()), positions, lanes);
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
  Spans shared = emitter.share_out(extents, static_cast<int>(free.size()), share, lanes);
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
  if (chain.kind == Chain::Kind::InStep) {
    emit_in_step(emitter, chain);
  } else if (chain.kind == Chain::Kind::InBands) {
    emit_in_bands(emitter, chain);
  } else if (chain.stages.size() > 1 || stage.product) {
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
