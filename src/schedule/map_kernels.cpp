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
    if (std::optional<int> across = transposed_loop()) return emit_transposed(*across);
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

  /// The reads that run straight along loop `i`, and not along the last.
  std::vector<Read> reads_along(int i) const {
    std::vector<Read> reads;
    for (size_t r = 0; r < stage_.reads.size(); ++r) {
      auto step = [&](size_t loop) { return slope(rows_.offsets[r], rows_.variables[loop]); };
      auto last = step(extents_.size() - 1);
      if (emitter_.partition().buffer_of(stage_.reads[r]) && step(i) == 1 && last != 0 &&
          last != 1) {
        reads.push_back(stage_.reads[r]);
      }
    }
    return reads;
  }

  std::optional<int> transposed_loop() const {
    int side = nest_.target().lanes(DType::F32);
    auto may_fill = [&](const Dim& extent) { return extent.range().hi >= side; };
    if (!stage_.fold_axes.empty() || stage_.gathers() || !may_fill(extents_.back())) return {};
    for (int i = 0; i + 1 < divisible_; ++i) {
      if (may_fill(extents_[i]) && !reads_along(i).empty()) return i;
    }
    return {};
  }

  /// Squares are read along loop `across`, and turned in registers. The last along either side
  /// overlaps the one before.
  void emit_transposed(int across) {
    int side = nest_.target().lanes(DType::F32);
    int last = divisible_ - 1;
    Shape squares = extents_;
    for (int i : {across, last}) squares[i] = ceil_div(squares[i], side);
    Spans spans =
        emitter_.share_out(squares, divisible_, positions_per_task(stage_) / side / side + 1, 1);
    auto emit_square = [&](Index corner) {
      for (int i : {across, last}) {
        corner[i] = nest_.name(nest_.lower(min(corner[i] * side, extents_[i] - side)), extents_[i]);
      }
      auto line = [&](int along, int fixed, int i) {
        Index at = corner;
        at[along] = nest_.spread(corner[along], side, extents_[along]);
        at[fixed] = nest_.name(corner[fixed] + i, extents_[fixed]);
        return index_at(at);
      };
      auto rows = map(interval(0, side), [&](int i) { return line(last, across, i); });
      for (const auto& [x, index] : reads_along(across)) {
        loop::Values square = transpose(map(interval(0, side), [&](int i) {
          return emitter_.value(x, substitute(index, line(across, last, i)));
        }));
        for (int i = 0; i < side; ++i) emitter_.provide(x, substitute(index, rows[i]), square[i]);
      }
      for (const Index& row : rows) finish(row);
    };
    nest_.either(
        side - 1 - min(extents_[across], extents_[last]),
        [&] { for_each(nest_, spans, {}, emit_square); },
        [&] {
          for (int i : {across, last}) {
            spans[i] = {spans[i].first * side,
                        min(spans[i].count * side, extents_[i] - spans[i].first * side),
                        extents_[i]};
          }
          for_each(nest_, spans, {side}, [&](const Index& at) { finish(index_at(at)); });
        });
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
      nest_.either(
          line.count - longest, [&] { emit_runs(outer, 1); }, [&] { emit_runs(outer, longest); });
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
