#include "schedule/tile.h"

#include <bit>

#include "base/memory.h"
#include "base/ranges.h"
#include "loop/arithmetic.h"
#include "loop/math.h"
#include "schedule/coded_sums.h"
#include "schedule/quantized.h"
#include "schedule/views.h"

namespace braze::schedule {
namespace {

using loop::Span;
using loop::Value;
using loop::Values;

class PanelEmitter {
 public:
  PanelEmitter(Emitter& emitter, const Stage& stage, const Panel& panel)
      : emitter_(emitter),
        nest_(emitter.nest()),
        stage_(stage),
        product_(panel.product),
        contraction_(product_.contraction),
        tile_(product_.tile),
        panel_(panel),
        columns_(Span::all(product_.columns()).piece(panel.number, tile_.columns())),
        right_(contraction_.input(1)),
        has_runs_(contraction_->inputs.size() > kLeftScale),
        depth_(loops_of_sum()),
        stretch_(emitter.spans_for(contraction_, depth_.extents)) {}

  void emit() {
    if (product_.turns_panels) turn_panel();
    // The stretch of the panel in use and the one being fetched leave most of L2 to the rows.
    int64_t bytes = decodes() ? 4 * terms_per_element(contraction_) : size_of(right_.dtype());
    int64_t most_terms = nest_.target().l2_bytes / 8 / (tile_.columns() * bytes);
    if (product(map(stretch_, &Span::count)).constant() > most_terms) {
      emit_in_stretches(most_terms);
    } else {
      emit_at_once();
    }
  }

 private:
  using TileVisit = std::function<void(const Span& rows)>;

  Loops loops_of_sum() const {
    Shape sum = part(right_.shape(), contraction_.rank());
    if (has_runs_) return {sum, axes_of(sum), {}, {}};
    return refine(stage_.fold_axes.at(contraction_.id()), emitter_.partition().offsets(stage_));
  }

  Index right_index(const sym::Expr& columns, const Index& term) const {
    return join(row_index(0), Index{columns}, term);
  }

  Value load_right(const Index& index) {
    return loop::compute(ScalarOp::Cast, {emitter_.value(right_, index)}, contraction_.dtype());
  }

  /// Transposes the panel into scratch memory, square by square, and prefetches a later one.
  void turn_panel() {
    constexpr int kPanelsAhead = 2;
    int lanes = tile_.lanes;
    Dim depth = product_.depth();
    turned_ = emitter_.scratch(contraction_.dtype(), depth * tile_.columns());
    for_each(nest_, whole_spans({tile_.vectors, depth / lanes}), {}, [&](const Index& square) {
      sym::Expr column = square[0] * lanes;
      sym::Expr term = square[1] * lanes;
      sym::Expr ahead = (kPanelsAhead * tile_.columns() + column) * depth + term * lanes;
      for (int64_t at = 0; at < lanes * lanes; at += kCacheLine / size_of(right_.dtype()))
        emitter_.prefetch(right_, right_index(columns_.first, {0}), ahead + at);
      Values rows = loop::transpose(map(interval(0, lanes), [&](int i) {
        Value inside = nest_.lower(min(columns_.first + column + i, columns_.extent - 1));
        return load_right(
            right_index(nest_.name(inside, columns_.extent), {nest_.spread(term, lanes, depth)}));
      }));
      for (int i = 0; i < lanes; ++i) {
        nest_.store(turned_, spill_offset(term + i, 0) + column, rows[i]);
      }
    });
  }

  /// Whether whole tiles read codes as floats, which are made once for them all. Halves widen so
  /// cheaply that they would gain nothing.
  bool decodes() const { return has_runs_ && contraction_.input(0).dtype() == DType::F32; }

  /// Where vector `number` of the element at `position` of the stretch lies in `decoded_`.
  sym::Expr decoded_offset(const Index& position, int number) {
    sym::Expr start = flatten(map(stretch_, &Span::first), depth_.extents);
    return spill_offset(
        (flatten(position, depth_.extents) - start) * terms_per_element(contraction_), number);
  }

  /// No stretch is longer than `longest`.
  void decode_stretch(const Spans& longest) {
    if (!decodes()) return;
    Dim terms = product(map(longest, &Span::count)) * terms_per_element(contraction_);
    decoded_ = emitter_.scratch(DType::F32, terms * tile_.columns());
    auto decode = [&](const Index& position) {
      Index term = substitute(depth_.index, position);
      auto at = [&](const sym::Expr& columns) { return right_index(columns, term); };
      Values floats = decode_words(emitter_, contraction_, map(vectors(), at));
      for (int i = 0; i < std::ssize(floats); ++i)
        nest_.store(decoded_, decoded_offset(position, i), floats[i]);
    };
    nest_.either(
        tile_.rows - 1 - panel_.rows.count, [&] { for_each(nest_, stretch_, {}, decode); }, [] {});
  }

  Values right_vectors(const Index& term) {
    if (!product_.turns_panels)
      return map(vectors(), [&](const sym::Expr& at) { return load_right(right_index(at, term)); });
    return map(interval(0, tile_.vectors),
               [&](int i) { return nest_.load_fresh(turned_, spill_offset(term[0], i)); });
  }

  void emit_at_once() {
    spilled_ = emitter_.scratch(contraction_.dtype(), tile_.rows * tile_.columns());
    decode_stretch(whole_spans(depth_.extents));
    auto spill_and_finish = [&](const Span& rows) {
      for_each_part(
          rows, [&](const Span& part) { spill(sum(part, zeros(part)), part.first - rows.first); });
      finish_spilled(rows);
    };
    auto whole = [&](const Span& rows) {
      if (!has_short_epilogue()) return spill_and_finish(rows);
      Values sums = sum(rows, zeros(rows));
      nest_.either(
          columns_.count - tile_.columns(),
          [&] {
            spill(sums, 0);
            finish_spilled(rows);
          },
          [&] { finish_in_registers(rows, sums); });
    };
    for_each_tile(whole, spill_and_finish);
  }

  /// Each stretch of the sum passes over all the rows, whose totals wait in scratch memory.
  void emit_in_stretches(int64_t most_terms) {
    constexpr int kWholeSteps = 6;
    spilled_ = emitter_.scratch(contraction_.dtype(), panel_.most_rows * tile_.columns());
    int divisible = static_cast<int>(depth_.extents.size()) - (has_runs_ ? 1 : 0);
    Pieces pieces(depth_.extents, divisible, most_terms, kWholeSteps);
    for_each(nest_, whole_spans(pieces.grid), {}, [&](const Index& piece) {
      stretch_ = pieces.at(piece);
      decode_stretch(pieces.at(Index(piece.size())));
      Value is_first = equal(nest_.lower(flatten(piece, pieces.grid)), 0);
      auto add = [&](const Span& rows) {
        for_each_part(rows, [&](const Span& part) {
          sym::Expr row = part.first - panel_.rows.first;
          Values sums = zeros(part);
          for (int i = 0; i < std::ssize(sums); ++i) {
            sums[i] = select(is_first, sums[i], nest_.load_fresh(spilled_, spill_offset(row, i)));
          }
          spill(sum(part, sums), row);
        });
      };
      for_each_tile(add, add);
    });
    finish_spilled(panel_.rows);
  }

  void for_each_tile(const TileVisit& whole, const TileVisit& last) {
    const Span& all = panel_.rows;
    Span tiles{0, ceil_div(all.count, tile_.rows), ceil_div(all.extent, tile_.rows)};
    nest_.for_each(tiles, {}, [&](const sym::Expr& tile) {
      panel_.before_tile(tile);
      Span rows = all.piece(tile, tile_.rows);
      sym::Expr rest = all.extent % tile_.rows;
      nest_.either(
          rest == 0 ? 0 : rows.count - tile_.rows,
          [&] { last({rows.first, rest.is_constant() ? rest : rows.count, rows.extent}); },
          [&] { whole({rows.first, tile_.rows, rows.extent}); });
    });
  }

  /// A count of rows that is not known here is made up of parts: powers of two, times the number
  /// that it is sure to be a multiple of.
  void for_each_part(const Span& rows, const TileVisit& visit) {
    if (rows.count.is_constant()) return visit(rows);
    int unit = tile_.rows;
    while (tile_.rows % unit != 0 || rows.extent % unit != 0) --unit;
    Value count = nest_.lower(rows.count) / unit;
    for (int part = static_cast<int>(std::bit_floor<unsigned>((tile_.rows - 1) / unit)); part > 0;
         part /= 2) {
      nest_.when(!equal(count & part, 0), [&] {
        visit({rows.first + nest_.name((count & -2 * part) * unit, tile_.rows), part * unit,
               rows.extent});
      });
    }
  }

  Index row_index(const sym::Expr& row) const {
    return join(unflatten(panel_.group, product_.group_shape()),
                unflatten(row, product_.row_shape()));
  }

  std::vector<Index> row_indices(const Span& rows) {
    return map(interval(0, static_cast<int>(rows.count.offset())),
               [&](int row) { return row_index(nest_.name(rows.first + row, rows.extent)); });
  }

  Index vectors() {
    return map(interval(0, tile_.vectors), [&](int vector) {
      return nest_.spread(columns_.first + vector * tile_.lanes, tile_.lanes, columns_.extent);
    });
  }

  Values zeros(const Span& rows) {
    return {static_cast<size_t>(rows.count.offset() * tile_.vectors),
            nest_.constant(Scalar::integer(contraction_.dtype(), 0), tile_.lanes)};
  }

  Values sum(const Span& rows, const Values& sums) {
    constexpr int kMostUnrolled = 3;

    bool is_whole = rows.count == tile_.rows;
    bool is_decoded = is_whole && decodes();
    auto right = [&](const Index& position, int turn) {
      if (!is_decoded) return right_vectors(substitute(depth_.index, position));
      return map(interval(turn * tile_.vectors, (turn + 1) * tile_.vectors),
                 [&](int i) { return nest_.load_fresh(decoded_, decoded_offset(position, i)); });
    };
    TileWork work{row_indices(rows),
                  vectors(),
                  depth_.index,
                  stretch_,
                  is_whole ? kMostUnrolled : 1,
                  right,
                  [&](const Index& position, int terms) { prefetch(rows, position, terms); }};
    bool has_codes = contraction_->code_bits != 0 && !is_decoded;
    return (has_codes ? accumulate_codes : accumulate)(emitter_, contraction_, work, sums);
  }

  void prefetch(const Span& rows, const Index& position, int terms) {
    constexpr int64_t kFewBytes = 1 << 15;
    Tensor base = base_of(right_);
    bool is_far = base->op == Op::Constant ? base->data.byte_size() > kFewBytes
                                           : base->op == Op::Append && !product_.turns_panels;
    if (!is_far) return;
    if (2 * rows.count.offset() <= tile_.rows) return fetch_ahead(position, terms);
    if (base->op == Op::Constant) fetch_next_stretch(rows, position, terms);
  }

  /// So few rows wait for memory, and do best to keep a steady distance ahead in their own stretch.
  void fetch_ahead(const Index& position, int terms) {
    constexpr int64_t kDistance = 2048;
    int64_t size = size_of(right_.dtype());
    Index here = right_index(columns_.first, substitute(depth_.index, position));
    for (int64_t at = 0; at < terms * tile_.columns() * size; at += kCacheLine)
      emitter_.prefetch(right_, here, (kDistance + at) / size);
  }

  /// Each row fetches its share of the stretch after this one.
  void fetch_next_stretch(const Span& rows, const Index& position, int terms) {
    int64_t width = tile_.columns();
    int64_t line = kCacheLine / size_of(right_.dtype());
    auto variable = [&](const sym::Expr& x) {
      return has_index(x) ? nest_.name(nest_.lower(x), sym::kSizes.hi) : x;
    };
    sym::Expr start = flatten(map(stretch_, &Span::first), depth_.extents);
    sym::Expr length = variable(product(map(stretch_, &Span::count)));
    sym::Expr next = (start + length) * width;

    // Two tiles can fetch it all. One alone has enough to do with the stretch that it reads.
    constexpr int64_t kFixedPoint = 256;
    int64_t fewest_rows = int64_t{2} * tile_.rows;
    sym::Expr share = variable(ceil_div(width * kFixedPoint, max(panel_.rows.count, fewest_rows)));
    sym::Expr begun = variable((rows.first - panel_.rows.first) * length * share / kFixedPoint);
    sym::Expr pace = variable(ceil_div(rows.count * share, kFixedPoint));
    sym::Expr ahead = next + begun + (flatten(position, depth_.extents) - start) * pace;
    Index origin = right_index(columns_.first, Index(contraction_->number));
    auto fetch = [&](int64_t at) { emitter_.prefetch(right_, origin, ahead + at); };
    fetch(0);
    int64_t most = terms * width * rows.count.offset() / fewest_rows;
    if (most <= line) return;
    // Even a needless prefetch takes a slot for a miss, so many rows skip the rest.
    nest_.when(less(nest_.lower(line), nest_.lower(pace * terms)), [&] {
      for (int64_t at = line; at < most; at += line) fetch(at);
    });
  }

  /// Whether the epilogue is worth a copy for each register. A long one loops over the stored tile.
  bool has_short_epilogue() const {
    constexpr int kMostCost = 8;
    int cost = 0;
    for (Tensor member : stage_.members) {
      if (member->op == Op::Map) cost += info(*member->scalar).cost;
    }
    return cost <= kMostCost && !stage_.gathers();
  }

  sym::Expr spill_offset(const sym::Expr& first_row, int vector) {
    return nest_.spread(first_row * tile_.columns() + vector * tile_.lanes, tile_.lanes,
                        sym::kSizes.hi);
  }

  void spill(const Values& sums, const sym::Expr& first_row) {
    for (int i = 0; i < std::ssize(sums); ++i)
      nest_.store(spilled_, spill_offset(first_row, i), sums[i]);
  }

  void finish_spilled(const Span& rows) {
    for_each(nest_, {rows, columns_}, {tile_.lanes, tile_.vectors}, [&](const Index& at) {
      sym::Expr offset = (at[0] - rows.first) * tile_.columns() + at[1] - columns_.first;
      finish(row_index(at[0]), at[1], nest_.load_fresh(spilled_, offset));
    });
  }

  void finish_in_registers(const Span& rows, const Values& sums) {
    auto sum = sums.begin();
    for (const Index& row : row_indices(rows)) {
      for (const sym::Expr& columns : vectors()) finish(row, columns, *sum++);
    }
  }

  void finish(const Index& row, const sym::Expr& columns, Value sum) {
    Index at = join(row, Index{columns});
    emitter_.provide(contraction_, at, sum);
    emitter_.store(at, emitter_.value(stage_.value, at));
  }

  Emitter& emitter_;
  loop::Nest& nest_;
  const Stage& stage_;
  const Product& product_;
  Tensor contraction_;
  Tile tile_;
  const Panel& panel_;
  Span columns_;
  Tensor right_;
  bool has_runs_;  ///< Whether the last axis of the sum is a run of codes, which stays whole.
  Loops depth_;
  Spans stretch_;  ///< The part of the sum in hand.

  Value turned_;
  Value decoded_;
  Value spilled_;
};

}  // namespace

void emit_panel(Emitter& emitter, const Stage& stage, const Panel& panel) {
  PanelEmitter(emitter, stage, panel).emit();
}

}  // namespace braze::schedule
