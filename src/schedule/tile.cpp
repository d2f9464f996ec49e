#include "schedule/tile.h"

#include <bit>

#include "base/memory.h"
#include "base/ranges.h"
#include "loop/arithmetic.h"
#include "schedule/loops.h"
#include "schedule/views.h"

namespace braze::schedule {
namespace {

using loop::Span;
using loop::Value;
using loop::Values;

class PanelEmitter {
 public:
  PanelEmitter(Emitter& emitter, const Stage& stage, const sym::Expr& group, const Span& rows,
               const sym::Expr& panel)
      : emitter_(emitter),
        nest_(emitter.nest()),
        stage_(stage),
        product_(*stage.product),
        tile_(product_.tile),
        group_(unflatten(group, product_.group_shape())),
        rows_(rows),
        columns_(Span::all(product_.columns()).piece(panel, tile_.columns())),
        depth_(refine(stage.fold_axes.at(product_.contraction.id()),
                      emitter.partition().offsets(stage))),
        sums_(emitter.scratch(product_.contraction.dtype(), tile_.rows * tile_.columns())) {}

  void emit() {
    Dim tiles = ceil_div(rows_.count, tile_.rows);
    nest_.for_each({0, tiles, ceil_div(rows_.extent, tile_.rows)}, 1, [&](const sym::Expr& tile) {
      Span rows = rows_.piece(tile, tile_.rows);
      if (rows.extent % tile_.rows == 0) {
        emit_whole_tile(rows.first, tile);
        return;
      }
      Value is_whole = equal(nest_.lower(rows.count), tile_.rows);
      nest_.when(is_whole, [&] { emit_whole_tile(rows.first, tile); });
      nest_.when(!is_whole, [&] { emit_last_tile(rows, tile); });
    });
  }

 private:
  Index index(const sym::Expr& row, const sym::Expr& column) const {
    return join(group_, unflatten(row, product_.row_shape()), Index{column});
  }

  sym::Expr row_at(const sym::Expr& row) { return nest_.name(row, rows_.extent); }

  sym::Expr vector_at(int vector) {
    return nest_.spread(columns_.first + vector * tile_.lanes, tile_.lanes, columns_.extent);
  }

  void emit_whole_tile(const sym::Expr& first, const sym::Expr& tile) {
    Values sums = accumulate(first, tile_.rows, tile);
    if (!has_short_epilogue() || columns_.count != tile_.columns()) {
      spill(sums, 0);
      finish_spilled({first, tile_.rows, rows_.extent});
      return;
    }
    for (int i = 0; i < std::ssize(sums); ++i) {
      finish(index(row_at(first + i / tile_.vectors), vector_at(i % tile_.vectors)), sums[i]);
    }
  }

  /// A count that is not known here is made up of tiles whose heights are powers of two.
  void emit_last_tile(Span rows, const sym::Expr& tile) {
    if (std::optional<int64_t> height = (rows.extent % tile_.rows).constant()) {
      rows.count = *height;
      spill(accumulate(rows.first, static_cast<int>(*height), tile), 0);
    } else {
      Value count = nest_.lower(rows.count);
      for (int part = static_cast<int>(std::bit_floor(tile_.rows - 1U)); part > 0; part /= 2) {
        nest_.when(!equal(count & part, 0), [&] {
          sym::Expr done = nest_.name(count & -2 * part, tile_.rows);
          spill(accumulate(rows.first + done, part, tile), done);
        });
      }
    }
    finish_spilled(rows);
  }

  /// The sums for `height` rows, row by row.
  Values accumulate(const sym::Expr& first, int height, const sym::Expr& tile) {
    Tensor left = product_.contraction.input(0);
    Tensor right = product_.contraction.input(1);
    Index rows = map(interval(0, height), [&](int row) { return row_at(first + row); });
    Index columns = map(interval(0, tile_.vectors), [&](int vector) { return vector_at(vector); });
    Value zero = nest_.constant(Scalar::integer(left.dtype(), 0), tile_.lanes);
    auto step = [&](const Index& position, Values sums) {
      Index k = substitute(depth_.index, position);
      if (base_of(right)->op == Op::Constant)
        prefetch_next_panel(flatten(position, depth_.extents), tile);
      Values vectors = map(columns, [&](const sym::Expr& column) {
        return emitter_.value(right, join(index(0, column), k));
      });
      for (int row = 0; row < height; ++row) {
        Value element = emitter_.value(left, join(index(rows[row], 0), k));
        for (int vector = 0; vector < tile_.vectors; ++vector) {
          Value& sum = sums[row * tile_.vectors + vector];
          sum = fma(element, vectors[vector], sum);
        }
      }
      return sums;
    };
    constexpr int kMostUnrolled = 3;
    return fold_over(nest_, whole_spans(depth_.extents), 1,
                     height == tile_.rows ? kMostUnrolled : 1,
                     Values(int64_t{height} * tile_.vectors, zero), step);
  }

  /// Weights come from main memory, so each tile fetches its share of the panel after this one.
  void prefetch_next_panel(const sym::Expr& step, const sym::Expr& tile) {
    Tensor right = product_.contraction.input(1);
    sym::Expr tiles = max(ceil_div(rows_.count, tile_.rows), 1);
    sym::Expr stride =
        nest_.name(nest_.lower(ceil_div(tile_.columns(), tiles)), tile_.columns() + 1);
    Index start = join(index(0, columns_.first), Index(product_.contraction->number));
    emitter_.prefetch(right, start,
                      product_.depth() * (tile_.columns() + tile * stride) + step * stride);
  }

  /// Whether the epilogue is worth a copy for each register. A long one loops over the stored tile.
  bool has_short_epilogue() const {
    constexpr int kMostCost = 6;
    int cost = 0;
    for (Tensor member : stage_.members) {
      if (member->op == Op::Gather) return false;
      if (member->op == Op::Map) cost += info(*member->scalar).cost;
    }
    return cost <= kMostCost;
  }

  void spill(const Values& sums, const sym::Expr& first_row) {
    for (int i = 0; i < std::ssize(sums); ++i) {
      sym::Expr offset = first_row * tile_.columns() + i * tile_.lanes;
      nest_.store(sums_, nest_.spread(offset, tile_.lanes, tile_.rows * tile_.columns()), sums[i]);
    }
  }

  void finish_spilled(const Span& rows) {
    for_each(nest_, {rows, columns_}, tile_.lanes, [&](const Index& at) {
      sym::Expr offset = (at[0] - rows.first) * tile_.columns() + at[1] - columns_.first;
      finish(index(at[0], at[1]), nest_.load_fresh(sums_, offset));
    });
  }

  void finish(const Index& at, Value sum) {
    emitter_.provide(product_.contraction, at, sum);
    emitter_.store(at, emitter_.value(stage_.value, at));
  }

  Emitter& emitter_;
  loop::Nest& nest_;
  const Stage& stage_;
  const Product& product_;
  Tile tile_;
  Index group_;
  Span rows_, columns_;
  Loops depth_;
  Value sums_;
};

}  // namespace

void emit_panel(Emitter& emitter, const Stage& stage, const sym::Expr& group, const Span& rows,
                const sym::Expr& panel) {
  PanelEmitter(emitter, stage, group, rows, panel).emit();
}

}  // namespace braze::schedule
