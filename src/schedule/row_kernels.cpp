#include "schedule/row_kernels.h"

#include "base/ranges.h"
#include "schedule/cost.h"
#include "schedule/loops.h"
#include "schedule/tile.h"
#include "schedule/views.h"

namespace braze::schedule {

using loop::Span;

namespace {

/// The stage's product, with each line of an image as a group of its own if that pays. The rows of
/// a tile then lie at fixed distances, and need no divisions, but the weights are read once a line.
Product by_lines(const Stage& stage, const Emitter& emitter, const Target& target) {
  constexpr int64_t kFewestTiles = 4;
  Product product = *stage.product;
  Index rows = part(axes_of(stage.shape()), product.group_axes, stage.value.rank() - 1);
  if (refine(rows, emitter.partition().offsets(stage)).extents.size() < 2) return product;
  const Dim& line = stage.value.dim(-2);
  int64_t bytes = estimate(product.depth() * product.columns()) * size_of(stage.value.dtype());
  bool is_long = !line.is_constant() || line.offset() >= kFewestTiles * product.tile.rows;
  if (is_long && product.group_axes == 0 && bytes <= target.l2_bytes / 4)
    product.group_axes = stage.value.rank() - 2;
  return product;
}

}  // namespace

void emit_product(Emitter& emitter, const Stage& stage, int threads) {
  constexpr int64_t kFewestTiles = 8;
  loop::Nest& nest = emitter.nest();
  Product product = by_lines(stage, emitter, nest.target());
  int height = product.tile.rows;
  int64_t row_bytes =
      std::max<int64_t>(estimate(product.depth()), 1) * size_of(stage.value.dtype());
  int64_t most_rows = std::clamp<int64_t>(nest.target().l2_bytes * 3 / 8 / row_bytes, 96, 256);
  Dim tiles = ceil_div(product.rows(), height);

  // Threads take rows of their own if there are enough, which then stay in their caches from one
  // kernel to the next. Otherwise they take turns at the panels, so that weights are read once.
  bool has_weights = base_of(product.contraction.input(1))->op == Op::Constant &&
                     product.group_axes == stage.product->group_axes;
  Dim team = ceil_div(threads, max(product.groups(), 1));
  Dim shares = max(min(tiles / kFewestTiles, has_weights ? threads : team),
                   min(ceil_div(team, max(product.panels(), 1)), tiles));
  shares = max(shares, 1);
  Dim blocks = ceil_div(ceil_div(tiles, most_rows / height + 1), shares) * shares;
  Dim size = max(ceil_div(tiles, max(blocks, 1)), 1) * height;
  Dim ways = max(team / max(blocks, 1), 1);

  Shape grid{product.groups(), ceil_div(product.rows(), size), ways,
             ceil_div(product.panels(), ways)};
  std::vector<int> order = has_weights ? std::vector{1, 0, 2, 3} : std::vector{0, 1, 2, 3};
  Index task = pick(emitter.task_in(pick(grid, order)), order);
  sym::Expr number = task[3] * ways + task[2];
  auto emit = [&](const sym::Expr& panel) {
    emit_panel(
        emitter, stage,
        {product, task[0], Span::all(product.rows()).piece(task[1], size), size, panel, ways});
  };
  nest.when(nest.apply(ScalarOp::Less, {nest.lower(number), nest.lower(product.panels())}),
            [&] { emit(nest.name(nest.lower(number), product.panels())); });
}

void emit_chain(Emitter& emitter, const Chain& chain) {
  loop::Nest& nest = emitter.nest();
  const Product* grouped = product_in(chain);
  Dim groups = grouped ? grouped->groups() : 1;
  Dim height = grouped ? grouped->rows() : product(chain.stages[0]->row_shape());
  int64_t size = grouped ? 8 : 4;
  for (const Stage* stage : chain.stages) {
    if (stage->product) size = std::lcm(size, stage->product->tile.rows);
  }
  if (grouped) size *= std::max<int64_t>(32 / size, 1);

  Index task = emitter.task_in({groups, ceil_div(height, size)});
  Span rows = Span::all(height).piece(task[1], size);
  auto emit_rows = [&](const Stage& stage) {
    if (stage.product) {
      nest.for_each(Span::all(stage.product->panels()), {}, [&](const sym::Expr& panel) {
        emit_panel(emitter, stage, {*stage.product, task[0], rows, size, panel});
      });
      return;
    }
    Shape row = part(stage.shape(), std::ssize(stage.row_shape()));
    loop::Width width = row.empty() ? loop::Width() : width_for(stage, row[0], nest.target());
    for_each(nest, join(Spans{rows}, whole_spans(row)), width, [&](const Index& at) {
      Index index = join(unflatten(task[0] * height + at[0], stage.row_shape()), part(at, 1));
      emitter.store(index, emitter.value(stage.value, index));
    });
  };
  for (const Stage* stage : chain.stages) {
    if (contains(chain.local, stage))
      emitter.keep_local(*stage, task[0] * height + rows.first, size);
    emitter.begin(*stage);
    // The block keeps each stage's loads below the stores of the one before.
    nest.when(nest.constant(Scalar::integer(DType::Bool, 1)), [&] { emit_rows(*stage); });
  }
}

}  // namespace braze::schedule
