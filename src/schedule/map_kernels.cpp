#include "schedule/map_kernels.h"

#include "base/ranges.h"
#include "loop/arithmetic.h"
#include "schedule/cost.h"
#include "schedule/loops.h"
#include "schedule/streams.h"

namespace braze::schedule {
namespace {

using loop::Span;

class MapEmitter {
 public:
  MapEmitter(Emitter& emitter, const Stage& stage)
      : emitter_(emitter),
        nest_(emitter.nest()),
        stage_(stage),
        rows_(loops_over(0, stage.row_axes)),
        inner_(loops_over(stage.row_axes, stage.value.rank())),
        extents_(join(rows_.extents, inner_.extents)),
        divisible_(static_cast<int>(rows_.extents.size())) {}

  void emit() {
    if (extents_.empty() || stage_.is_statistic) return emit_plain({});
    if (stage_.outer_folds.empty() || !inner_.extents.empty()) {
      return emit_plain(width_for(stage_, extents_.back(), nest_.target()));
    }
    extents_.size() > 1 && has_window() ? emit_stencil() : emit_columns();
  }

 private:
  Loops loops_over(int first, int end) const {
    return refine(part(axes_of(stage_.shape()), first, end), emitter_.partition().offsets(stage_));
  }

  Index index_at(const Index& at) const {
    return join(substitute(rows_.index, at), substitute(inner_.index, part(at, divisible_)));
  }

  void finish(const Index& index) { emitter_.store(index, emitter_.value(stage_.value, index)); }

  void finish_together(const std::vector<Index>& run) {
    emitter_.fold_together(run);
    nest_.interleave([&] {
      for (const Index& index : run) finish(index);
    });
  }

  /// Whether the folds are so short that a position's neighbours are the work to share them with.
  bool has_window() const {
    constexpr int64_t kWidestWindow = 32;
    auto is_short = [](const sym::Expr& axis) { return axis.range().hi < kWidestWindow; };
    return std::ranges::all_of(stage_.fold_axes, [&](const auto& fold) {
      return std::ranges::all_of(fold.second, is_short);
    });
  }

  void emit_plain(loop::Width width) {
    Spans spans = emitter_.share_out(extents_, divisible_, positions_per_task(stage_),
                                     width.lanes * width.vectors);
    for_each(nest_, spans, width, [&](const Index& at) { finish(index_at(at)); });
  }

  /// Folds down columns take several vectors at once, and so read long runs of each row.
  void emit_columns() {
    int lanes = lanes_for(extents_.back(), nest_.target());
    int vectors = run_length(extents_.back() / lanes, nest_.target());
    int width = lanes * vectors;
    Spans spans = emitter_.share_out(extents_, divisible_, positions_per_task(stage_), width);
    Span row = spans.back();
    sym::Expr runs = row.count / width;
    for_each(nest_, part(spans, 0, std::ssize(spans) - 1), {}, [&](const Index& outer) {
      auto at = [&](const sym::Expr& column) { return index_at(join(outer, Index{column})); };
      nest_.for_each({0, runs, row.extent}, {}, [&](const sym::Expr& run) {
        finish_together(map(interval(0, vectors), [&](int i) {
          return at(nest_.spread(row.first + run * width + i * lanes, lanes, row.extent));
        }));
      });
      if (row.extent % width == 0) return;
      nest_.for_each({row.first + runs * width, row.count - runs * width, row.extent}, {lanes},
                     [&](const sym::Expr& column) { finish(at(column)); });
    });
  }

  /// A stencil, such as pooling or a depthwise convolution, folds for a run of neighbours at once.
  /// The last run of a line overlaps the one before.
  void emit_stencil() {
    constexpr int kRunsAhead = 3;
    int lanes = lanes_for(extents_.back(), nest_.target());
    Spans spans = emitter_.share_out(extents_, std::max(divisible_ - 2, 1),
                                     positions_per_task(stage_), lanes);
    Span line = spans.end()[-2];
    int longest = run_length(line.extent, nest_.target());
    Streams streams(emitter_, Chain{{&stage_}}, longest);
    auto emit_runs = [&](const Index& outer, int length) {
      nest_.for_each({0, ceil_div(line.count, length), line.extent}, {}, [&](const sym::Expr& run) {
        sym::Expr start =
            line.count % length == 0 ? run * length : min(run * length, line.count - length);
        sym::Expr first = nest_.name(nest_.lower(line.first + start), max(line.extent, 2));
        auto at = [&](int i, const sym::Expr& column) {
          return index_at(join(outer, Index{nest_.name(first + i, line.extent), column}));
        };
        if (length > 1)
          streams.fetch(flatten(at(0, 0), stage_.row_shape()) + kRunsAhead * length, 0, 1);
        nest_.for_each(spans.back(), {lanes}, [&](const sym::Expr& column) {
          finish_together(map(interval(0, length), [&](int i) { return at(i, column); }));
        });
      });
    };
    for_each(nest_, part(spans, 0, std::ssize(spans) - 2), {}, [&](const Index& outer) {
      if (proves_le(longest, line.count)) return emit_runs(outer, longest);
      loop::Value is_short = less(nest_.lower(line.count), longest);
      nest_.when(is_short, [&] { emit_runs(outer, 1); });
      nest_.when(!is_short, [&] { emit_runs(outer, longest); });
    });
  }

  Emitter& emitter_;
  loop::Nest& nest_;
  const Stage& stage_;
  Loops rows_, inner_;
  Shape extents_;
  int divisible_;  ///< How many of the loops tasks may divide.
};

}  // namespace

void emit_map(Emitter& emitter, const Stage& stage) { MapEmitter(emitter, stage).emit(); }

}  // namespace braze::schedule
