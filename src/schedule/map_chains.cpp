#include "schedule/map_chains.h"

#include "base/ranges.h"
#include "schedule/cost.h"

namespace braze::schedule {
namespace {

using loop::Span;
using sym::Interval;

bool is_elementwise(const Stage& stage, const Partition& partition) {
  return !stage.anchor && stage.fold_axes.empty() && !stage.members.empty() && !stage.is_scan() &&
         !stage.gathers() && !partition.overwritten.contains(stage.place.buffer);
}

/// The loops of `stages` over the axes of the first from `axis` on, if the last suits the lanes.
std::optional<Loops> loops_of(const Stages& stages, int axis, const Partition& partition) {
  sym::Exprs offsets;
  for (const Stage* stage : stages) offsets = join(offsets, partition.offsets(*stage));
  Loops loops = refine(part(axes_of(stages[0]->shape()), axis), offsets);
  if (loops.extents.empty() || !loops.is_contiguous(loops.extents.size() - 1)) return {};
  return loops;
}

/// A band's lines run along `axis`. Each stage's start and end that far from the last stage's.
struct Bands {
  int axis;
  std::vector<Interval> margins;
};

std::optional<Bands> bands_along(int axis, const Chain& chain) {
  Bands bands{axis, std::vector(chain.stages.size(), Interval{INT64_MAX, INT64_MIN})};
  bands.margins.back() = {0, 0};
  for (size_t reader = chain.stages.size() - 1; reader > 0; --reader) {
    Index own = axes_of(chain.stages[reader]->shape());
    for (const auto& [x, index] : chain.stages[reader]->reads) {
      auto writer = std::ranges::find(chain.stages, x, &Stage::value);
      if (writer == chain.stages.end()) continue;
      std::optional<int64_t> shift = (index[axis] - own[axis]).constant();
      if (!shift || part(index, 0, axis) != part(own, 0, axis)) return {};
      Interval& margin = bands.margins[writer - chain.stages.begin()];
      margin = {std::min(margin.lo, bands.margins[reader].lo + *shift),
                std::max(margin.hi, bands.margins[reader].hi + *shift)};
    }
  }
  return bands;
}

/// Those along the innermost axis that has whole lines after it and allows them.
std::optional<Bands> find_bands(const Chain& chain) {
  for (int axis = chain.last().value.rank() - 2; axis >= 0; --axis) {
    if (std::optional<Bands> bands = bands_along(axis, chain)) return bands;
  }
  return {};
}

int64_t band_lines(const Chain& chain, const Bands& bands, const Target& target) {
  constexpr int64_t kMostLines = 64;
  int64_t bytes = 1;
  for (const Stages& local : chain.locals)
    bytes += estimate(product(part(local[0]->shape(), bands.axis + 1))) *
             size_of(local[0]->value.dtype());
  return std::min(target.l2_bytes / 2 / bytes, kMostLines);
}

}  // namespace

bool can_step_with(const Stage& stage, const Chain& chain, const Partition& partition) {
  const Stage& last = chain.last();
  if (!is_elementwise(stage, partition) || !is_elementwise(last, partition) ||
      stage.shape() != last.shape())
    return false;
  for (NodeId id = stage.owner.id(); id < last.owner.id(); ++id) {
    if (is_run_by_host(last.owner.graph()[id].op)) return false;
  }
  for (const Stage* member : chain.stages) {
    for (const Read& read : member->reads) {
      bool is_its_result = partition.buffer_of(read) == stage.place.buffer;
      if (is_its_result && (read.tensor != stage.value || read.index != axes_of(stage.shape())))
        return false;
    }
  }
  return loops_of(join(Stages{&stage}, chain.stages), 0, partition).has_value();
}

void emit_in_step(Emitter& emitter, const Chain& chain) {
  Loops loops = *loops_of(chain.stages, 0, emitter.partition());
  const Stage& longest =
      *std::ranges::min(chain.stages, {}, [](const Stage* it) { return positions_per_task(*it); });
  loop::Width width = width_for(longest, loops.extents.back(), emitter.nest().target());
  Spans spans = emitter.share_out(loops.extents, static_cast<int>(loops.extents.size()),
                                  positions_per_task(longest), width.lanes * width.vectors);
  for_each(emitter.nest(), spans, width, [&](const Index& at) {
    Index index = substitute(loops.index, at);
    for (const Stage* stage : chain.stages) {
      emitter.begin(*stage);
      loop::Value value = emitter.value(stage->value, index);
      if (!chain.is_local(stage)) emitter.store(index, value);
    }
  });
}

bool pays_in_bands(const Chain& chain, const Partition& partition, const Target& target) {
  constexpr int64_t kLinesForEachRepeated = 4;
  constexpr int64_t kFewestBands = 8;
  Tensor last = chain.last().value;
  auto suits = [&](const Stage* stage) {
    return is_elementwise(*stage, partition) && stage->value.rank() == last.rank() &&
           last.rank() > 1 && loops_of({stage}, last.rank() - 1, partition);
  };
  std::optional<Bands> bands =
      std::ranges::all_of(chain.stages, suits) ? find_bands(chain) : std::nullopt;
  if (!bands || estimate(last.size()) * size_of(last.dtype()) < target.l2_bytes) return false;
  int64_t lines = band_lines(chain, *bands, target);
  int64_t repeated = bands->margins[0].hi - bands->margins[0].lo;
  return repeated > 0 && lines >= kLinesForEachRepeated * repeated &&
         estimate(product(part(last.shape(), 0, bands->axis + 1))) >= kFewestBands * lines;
}

void emit_in_bands(Emitter& emitter, const Chain& chain) {
  loop::Nest& nest = emitter.nest();
  Bands bands = *find_bands(chain);
  int axis = bands.axis;
  int64_t lines = band_lines(chain, bands, nest.target());
  const Shape& whole = chain.last().shape();
  Dim count = ceil_div(whole[axis], lines) * min(product(whole), 1);  // No band reads nothing.
  Index task = emitter.task_in(join(part(whole, 0, axis), Shape{count}));
  Span band = Span::all(whole[axis]).piece(task[axis], lines);
  for (size_t i = 0; i < chain.stages.size(); ++i) {
    const Stage& stage = *chain.stages[i];
    const Shape& shape = stage.shape();
    auto [before, after] = bands.margins[i];
    Spans spans = join(Spans{{band.first + before, band.count + after - before, shape[axis]}},
                       whole_spans(part(shape, axis + 1)));
    if (chain.is_local(&stage)) {
      Dim rows = product(part(stage.row_shape(), axis + 1));
      sym::Expr first =
          flatten(join(part(task, 0, axis), Index{spans[0].first}), part(shape, 0, axis + 1));
      emitter.keep_local({&stage}, 0, first * rows, (lines + after - before) * rows);
    }
    emitter.begin(stage);
    nest.after_stores([&] {
      for_each(nest, spans, width_for(stage, shape.back(), nest.target()), [&](const Index& at) {
        Index index = join(part(task, 0, axis), at);
        emitter.store(index, emitter.value(stage.value, index));
      });
    });
  }
}

}  // namespace braze::schedule
