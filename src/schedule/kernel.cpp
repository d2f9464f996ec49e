#include "schedule/kernel.h"

#include "base/memory.h"
#include "base/ranges.h"
#include "schedule/loops.h"
#include "schedule/tile.h"

namespace braze::schedule {
namespace {

using loop::Span;
using loop::Value;
using loop::Values;

/// Enough work to dwarf the cost of claiming it: about a microsecond.
constexpr int64_t kTaskFlops = 1 << 15;

/// How many positions of `stage` make a task.
int64_t positions_per_task(const Stage& stage) {
  constexpr int64_t kCostOfStore = 4;
  int64_t positions = std::max<int64_t>(estimate(product(stage.shape())), 1);
  return std::max<int64_t>(kTaskFlops / (estimate(flops_of(stage)) / positions + kCostOfStore), 1);
}

/// The current task's part of `extents`: about `positions` of them, cut only in the first
/// `divisible` loops, and in whole vectors along the last.
Spans share_out(Emitter& emitter, const Shape& extents, int divisible, int64_t positions,
                int lanes) {
  Spans spans = whole_spans(extents);
  if (divisible == 0) return spans;
  int cut = divisible - 1;
  while (cut > 0 && estimate(product(part(extents, cut))) < positions) --cut;
  Dim size = cut + 1 == std::ssize(extents)
                 ? round_up(positions, lanes)
                 : max(positions / max(product(part(extents, cut + 1)), 1), 1);
  Index task = emitter.task_in(join(part(extents, 0, cut), Shape{ceil_div(extents[cut], size)}));
  for (int i = 0; i <= cut; ++i) spans[i] = spans[i].piece(task[i], i == cut ? size : 1);
  return spans;
}

/// Whether the lanes are better spent along a fold than along the last of `loops`.
bool folds_want_lanes(const Stage& stage, const Loops& loops) {
  if (stage.row_axes < stage.value.rank() || loops.is_contiguous(loops.extents.size() - 1))
    return false;
  constexpr int64_t kShortest = 8;
  return std::ranges::any_of(stage.fold_axes, [&](const auto& entry) {
    Loops fold = refine(entry.second, loops.offsets);
    return !fold.extents.empty() && estimate(fold.extents.back()) >= kShortest &&
           fold.is_contiguous(fold.extents.size() - 1);
  });
}

void emit_map(Emitter& emitter, const Stage& stage) {
  Index axes = axes_of(stage.shape());
  sym::Exprs offsets = emitter.partition().offsets(stage);
  Loops rows = refine(part(axes, 0, stage.row_axes), offsets);
  Loops inner = refine(part(axes, stage.row_axes), offsets);
  Shape extents = join(rows.extents, inner.extents);
  bool is_scalar = extents.empty() || (inner.extents.empty() && folds_want_lanes(stage, rows));
  int lanes = is_scalar ? 1 : lanes_for(extents.back(), emitter.nest().target());
  int divisible = static_cast<int>(rows.extents.size());
  Spans spans = share_out(emitter, extents, divisible, positions_per_task(stage), lanes);
  for_each(emitter.nest(), spans, lanes, [&](const Index& at) {
    Index index = join(substitute(rows.index, at), substitute(inner.index, part(at, divisible)));
    emitter.store(index, emitter.value(stage.value, index));
  });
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
  for_each(nest, spans, lanes, [&](const Index& at) {
    nest.fold_over(
        Span::all(length), 1, {identity}, [&](const sym::Expr& step, const Values& total) {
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

  for_each(nest, spans, lanes, [&](const Index& at) {
    Index target = emitter.position_in(x, positions, at, x);
    Value update = emitter.value(x.input(1), at);
    emitter.store(target,
                  x->scalar ? nest.apply(*x->scalar, {emitter.stored(target), update}) : update);
  });
}

/// A task is a block of rows by one panel. A block stays in L2 while the panels stream past it.
void emit_product(Emitter& emitter, const Stage& stage, int threads) {
  constexpr int64_t kFewestTiles = 4;
  constexpr int64_t kTasksPerThread = 3;
  const Product& product = *stage.product;
  int height = product.tile.rows;
  int64_t row_bytes =
      std::max<int64_t>(estimate(product.depth()), 1) * size_of(stage.value.dtype());
  int64_t most_rows =
      std::clamp<int64_t>(emitter.nest().target().l2_bytes * 3 / 8 / row_bytes, 128, 256);
  Dim tiles = ceil_div(product.rows(), height);
  Dim for_threads =
      ceil_div(kTasksPerThread * threads, max(product.groups() * product.panels(), 1));
  Dim blocks = max(ceil_div(tiles, (most_rows + height - 1) / height),
                   min(for_threads, tiles / kFewestTiles));
  Dim size = max(ceil_div(tiles, max(blocks, 1)), 1) * height;
  Index task =
      emitter.task_in({product.groups(), ceil_div(product.rows(), size), product.panels()});
  emit_panel(emitter, stage, task[0], Span::all(product.rows()).piece(task[1], size), task[2]);
}

/// A task takes a block of one group's rows through all the stages.
void emit_chain(Emitter& emitter, const Chain& chain) {
  loop::Nest& nest = emitter.nest();
  auto rows_of = [](const Stage* stage) {
    return part(stage->shape(), 0, stage->value.rank() - 1);
  };
  const Product* grouped = product_in(chain);
  Dim groups = grouped ? grouped->groups() : 1;
  Dim height = grouped ? grouped->rows() : product(rows_of(chain[0]));
  int64_t size = grouped ? 8 : 4;
  for (const Stage* stage : chain)
    size = std::lcm(size, stage->product ? stage->product->tile.rows : 1);
  if (grouped) size *= std::max<int64_t>(32 / size, 1);

  Index task = emitter.task_in({groups, ceil_div(height, size)});
  Span rows = Span::all(height).piece(task[1], size);
  for (const Stage* stage : chain) {
    if (stage != chain.back())
      emitter.keep_local(stage->owner, task[0] * height + rows.first, size);
    emitter.begin(*stage);
    // The block keeps each stage's loads below the stores of the one before.
    nest.when(nest.constant(Scalar::integer(DType::Bool, 1)), [&] {
      if (stage->product) {
        nest.for_each(Span::all(stage->product->panels()), 1, [&](const sym::Expr& panel) {
          emit_panel(emitter, *stage, task[0], rows, panel);
        });
        return;
      }
      const Dim& width = stage->shape().back();
      for_each(
          nest, {rows, Span::all(width)}, lanes_for(width, nest.target()), [&](const Index& at) {
            Index index = join(unflatten(task[0] * height + at[0], rows_of(stage)), Index{at[1]});
            emitter.store(index, emitter.value(stage->value, index));
          });
    });
  }
}

}  // namespace

Dim flops_of(const Stage& stage) {
  if (stage.product) return 2 * stage.product->contraction.input(0).size();
  Dim flops;
  for (Tensor x : stage.members) {
    if (x->op == Op::Map) flops += info(*x->scalar).cost * x.size();
    if (x->op == Op::Reduce || x->op == Op::Scan) flops += x.input(0).size();
    if (x->op == Op::Contract) flops += 2 * x.input(0).size();
  }
  return flops;
}

KernelPlan emit_kernel(const Chain& chain, const Partition& partition, const Target& target,
                       int threads) {
  Emitter emitter(partition, target);
  const Stage& stage = *chain.back();
  emitter.begin(stage);
  if (chain.size() > 1) {
    emit_chain(emitter, chain);
  } else if (stage.product) {
    emit_product(emitter, stage, threads);
  } else if (stage.is_scan()) {
    emit_scan(emitter, stage);
  } else if (stage.is_scatter()) {
    emit_scatter(emitter, stage);
  } else {
    emit_map(emitter, stage);
  }
  KernelPlan plan = emitter.finish();
  // With nothing to write there must be no task, as loads may be hoisted out of empty loops.
  plan.tasks *= min(product(stage.shape()), 1);
  return plan;
}

}  // namespace braze::schedule
