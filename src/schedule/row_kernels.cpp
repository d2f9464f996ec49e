#include "schedule/row_kernels.h"

#include "base/memory.h"
#include "base/ranges.h"
#include "loop/arithmetic.h"
#include "schedule/cost.h"
#include "schedule/loops.h"
#include "schedule/masks.h"
#include "schedule/streams.h"
#include "schedule/tile.h"
#include "schedule/transform.h"

namespace braze::schedule {
namespace {

using loop::Span;

class RowEmitter {
 public:
  RowEmitter(Emitter& emitter, const Chain& chain, int threads)
      : emitter_(emitter), nest_(emitter.nest()), chain_(chain), threads_(threads) {
    Shape rows = part(chain.last().row_shape(), chain.sheet_axes());
    height_ = product(rows);
    if (chain.products().empty() || chain.sheet_axes() > 0) return;
    by_lines_ = pays_by_lines();
    Product first = regrouped(chain.products()[0]);
    groups_ = first.groups();
    height_ = first.rows();
  }

  void emit() { divides_by_panels(chain_) ? emit_panel_tasks() : emit_block_tasks(); }

 private:
  /// Whether each line of an image should be a group of its own. The rows of a tile then lie at
  /// fixed distances, and need no divisions, but the weights are read once a line.
  bool pays_by_lines() const {
    constexpr int64_t kFewestTiles = 4;
    std::vector<Product> products = chain_.products();
    if (products[0].row_shape().size() < 2) return false;
    Dim line = products[0].row_shape().back();
    auto allows = [&](const Product& product) {
      return product.group_axes == 0 && product.row_shape().size() > 1 &&
             product.row_shape().back() == line &&
             estimate(product.right_bytes()) <= nest_.target().l2_bytes / 4;
    };
    auto needs = [&](const Stage* stage) {
      Index rows = axes_of(stage->row_shape());
      return refine(rows, emitter_.partition().offsets(*stage)).extents.size() > 1;
    };
    return (!line.is_constant() || line.offset() >= kFewestTiles * tile_rows(chain_)) &&
           std::ranges::all_of(products, allows) && std::ranges::any_of(chain_.stages, needs);
  }

  Product regrouped(Product product) const {
    if (by_lines_) product.group_axes = product.contraction.rank() - 2;
    return product;
  }

  /// How many threads there are for each group.
  Dim team() const { return ceil_div(threads_, max(groups_, 1)); }
  Dim tiles() const { return ceil_div(height_, tile_rows(chain_)); }

  /// Sets the size of a block, so that their number in a group is a multiple of `shares`.
  void cut(const Dim& shares) {
    int64_t unit = tile_rows(chain_);
    int64_t most = round_up(block_rows(chain_, nest_.target()), unit) / unit;
    Dim blocks = ceil_div(ceil_div(tiles(), std::max<int64_t>(most, 1)), shares) * shares;
    size_ = max(ceil_div(tiles(), max(blocks, 1)), 1) * unit;
  }

  void start_block(const sym::Expr& group, const sym::Expr& block) {
    group_ = group;
    rows_ = Span::all(height_).piece(block, size_);
    for (const Stages& sharing : chain_.locals) {
      emitter_.keep_local(sharing, chain_.sheet_axes(), group_ * height_ + rows_.first, size_);
    }
    next_row_ = group_ * height_ + rows_.first + rows_.count;
    streams_.emplace(emitter_, chain_, size_);
  }

  void emit_block_tasks() {
    if (chain_.products().empty()) {
      size_ = block_rows(chain_, nest_.target());
    } else {
      cut(team());
    }
    Index task = emitter_.task_in({groups_, ceil_div(height_, size_)});
    start_block(task[0], task[1]);
    if (!by_lines_) skip_hidden_keys();
    emit_stages(chain_.stages);
  }

  void skip_hidden_keys() {
    std::optional<MaskedAttention> attention = find_masked_attention(chain_, emitter_.partition());
    if (!attention) return;
    sym::Expr keys = count_visible_keys(emitter_, *attention, group_, rows_);
    for (Tensor x : attention->over_keys) emitter_.shorten(x, keys);
  }

  /// A block stays in L2 while the panels stream past it. Threads take rows of their own if there
  /// are enough, which then stay in their caches from one kernel to the next. Otherwise they share
  /// out the panels, so that weights are read once.
  void emit_panel_tasks() {
    constexpr int64_t kFewestTiles = 8;
    Product product = regrouped(*chain_.last().product);
    Stages before = part(chain_.stages, 0, std::ssize(chain_.stages) - 1);
    bool shares_rows = product.has_weights() && !by_lines_;
    Dim for_rows = min(tiles() / kFewestTiles, shares_rows ? threads_ : team());
    Dim for_panels = min(ceil_div(team(), max(product.panels(), 1)), tiles());
    cut(max(max(for_rows, for_panels), 1));

    Shape grid{groups_, ceil_div(height_, size_), product.panels()};
    std::vector<int> order = shares_rows ? std::vector{1, 0, 2} : std::vector{0, 1, 2};
    Index task = pick(emitter_.task_in(pick(grid, order)), order);
    start_block(task[0], task[1]);
    if (shares_rows && groups_ != 1) next_row_ = (group_ + 1) * height_ + rows_.first;
    if (!before.empty()) nest_.when(starts_block(task[2], grid[2]), [&] { emit_stages(before); });
    emitter_.begin(chain_.last());
    nest_.after_stores([&] { emit_tiles(chain_.last(), group_, task[2]); });
  }

  /// Whether the thread's last task was of another block. This is task `number` of its block.
  loop::Value starts_block(const sym::Expr& number, const Dim& tasks) {
    loop::Value first = nest_.pure({loop::Opcode::Task}) - nest_.lower(number);
    loop::Value previous = nest_.pure({loop::Opcode::Previous}) - first;
    return less(previous, 0) | !less(previous, nest_.lower(tasks));
  }

  void emit_stages(const Stages& stages) {
    for (const Stage* stage : stages) {
      emitter_.begin(*stage);
      nest_.after_stores([&] {
        if (stage->is_transform()) return emit_transform(*stage);
        for_each(nest_, whole_spans({product(chain_.sheets())}), {}, [&](const Index& sheet) {
          sym::Expr group = group_ + sheet[0];
          stage->product ? emit_product(*stage, group) : emit_map(*stage, group);
        });
      });
    }
  }

  void emit_transform(const Stage& stage) {
    Shape blocks = part(stage.row_shape(), chain_.sheet_axes());
    const Dim& channels = stage.shape().back();
    for_each(nest_, {rows_, Span::all(channels)}, {lanes_for(channels, nest_.target())},
             [&](const Index& at) {
               emit_block(emitter_, stage, join(unflatten(at[0], blocks), Index{at[1]}));
             });
  }

  void emit_product(const Stage& stage, const sym::Expr& group) {
    const Product& product = *stage.product;
    Dim columns = product.columns();
    if (stage.value != stage.anchor) columns = emitter_.spans_for(stage.value, {columns})[0].count;
    nest_.for_each({0, ceil_div(columns, product.tile.columns()), product.panels()}, {},
                   [&](const sym::Expr& panel) { emit_tiles(stage, group, panel); });
  }

  /// Each tile of the block prefetches an equal part of the next block.
  void emit_tiles(const Stage& stage, const sym::Expr& group, const sym::Expr& panel) {
    Dim all_tiles;
    sym::Expr done;
    for (const Stage* member : chain_.stages) {
      if (!member->product) continue;
      Dim tiles = size_ / member->product->tile.rows;
      Dim panels = member->product->panels();
      if (member == &stage) done = all_tiles + ((group - group_) * panels + panel) * tiles;
      all_tiles += product(chain_.sheets()) * panels * tiles;
    }
    auto fetch = [&](const sym::Expr& tile) { streams_->fetch(next_row_, done + tile, all_tiles); };
    emit_panel(emitter_, stage, {regrouped(*stage.product), group, rows_, size_, panel, fetch});
  }

  void emit_map(const Stage& stage, const sym::Expr& group) {
    Shape rows = stage.row_shape();
    Loops row =
        refine(part(axes_of(stage.shape()), std::ssize(rows)), emitter_.partition().offsets(stage));
    loop::Width width =
        row.extents.empty() ? loop::Width() : width_for(stage, row.extents.back(), nest_.target());
    for_each(nest_, join(Spans{rows_}, emitter_.spans_for(stage.value, row.extents)), width,
             [&](const Index& at) {
               Index index = join(unflatten(group * height_ + at[0], rows),
                                  substitute(row.index, part(at, 1)));
               emitter_.store(index, emitter_.value(stage.value, index));
             });
  }

  Emitter& emitter_;
  loop::Nest& nest_;
  const Chain& chain_;
  int threads_;
  bool by_lines_ = false;
  Dim groups_ = 1;
  Dim height_;  ///< The rows of a group, or of a sheet.
  Dim size_;    ///< The rows of a whole block.
  sym::Expr group_;
  Span rows_;
  sym::Expr next_row_;  ///< The first of the block that this thread is likely to do next.
  std::optional<Streams> streams_;
};

}  // namespace

void emit_by_rows(Emitter& emitter, const Chain& chain, int threads) {
  RowEmitter(emitter, chain, threads).emit();
}

}  // namespace braze::schedule
