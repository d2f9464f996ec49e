#include "schedule/cost.h"

#include "base/ranges.h"
#include "schedule/loops.h"
#include "schedule/quantized.h"

namespace braze::schedule {
namespace {

int64_t flops_per_position(const Stage& stage) {
  return estimate(flops_of(stage)) / std::max<int64_t>(estimate(product(stage.shape())), 1);
}

int64_t sheets_of(const Chain& chain) { return estimate(product(chain.sheets())); }

/// What each block of rows reads again: the right operands of one group. Narrow ones count at full
/// width, since they too are much work for one thread.
int64_t operand_bytes(const Chain& chain) {
  int64_t bytes = 0;
  for (const Product& product : chain.products()) {
    Tensor x = product.contraction;
    bytes +=
        estimate(product.depth() * product.columns()) * terms_per_element(x) * size_of(x.dtype());
  }
  return bytes * sheets_of(chain);
}

int64_t scratch_per_row(const Chain& chain) {
  int64_t bytes = 0;
  for (const Stages& sharing : chain.locals) bytes += row_bytes(*sharing[0]);
  return std::max<int64_t>(bytes * sheets_of(chain), 1);
}

}  // namespace

Dim flops_of(const Stage& stage) {
  if (stage.product) return 2 * terms_per_element(stage.anchor) * stage.anchor.input(0).size();
  Dim flops;
  for (Tensor x : stage.members) {
    if (x->op == Op::Map) flops += info(*x->scalar).cost * x.size();
    if (x->op == Op::Reduce || x->op == Op::Scan) flops += x.input(0).size();
    if (x->op == Op::Transform) flops += 3 * x->number * x.input(0).size();
    if (x->op == Op::Contract) flops += 2 * x.input(0).size();
  }
  return flops;
}

int64_t positions_per_task(const Stage& stage) {
  constexpr int64_t kTaskFlops = 1 << 15;  // About a microsecond, which dwarfs claiming it.
  constexpr int64_t kCostOfStore = 4;
  return std::max<int64_t>(kTaskFlops / (flops_per_position(stage) + kCostOfStore), 1);
}

int64_t row_bytes(const Stage& stage) {
  bool is_scalar = stage.is_statistic || stage.shape().empty();
  return (is_scalar ? 1 : estimate(stage.shape().back())) * size_of(stage.value.dtype());
}

int64_t typical(const Dim& count) {
  auto terms = count.terms();
  bool is_batch = terms.size() == 1 && count.offset() == 0 && terms[0].factors.size() == 1 &&
                  terms[0].factors[0]->is_variable() && terms[0].coefficient > 1;
  return is_batch ? terms[0].coefficient : estimate(count);
}

bool divides_by_panels(const Chain& chain) {
  return chain.last().product && chain.products().size() == 1;
}

int64_t tile_rows(const Chain& chain) {
  int64_t rows = 1;
  for (const Product& product : chain.products()) rows = std::lcm(rows, product.tile.rows);
  return rows;
}

int64_t block_rows(const Chain& chain, const Target& target) {
  constexpr int64_t kRowsWithoutProducts = 4;
  constexpr int64_t kRowsForCachedOperands = 48;
  constexpr int64_t kFewestForStreams = 96;
  constexpr int64_t kMostForStreams = 256;
  if (chain.products().empty()) return kRowsWithoutProducts;
  if (divides_by_panels(chain)) {
    Tensor x = chain.last().anchor;
    int64_t bytes = estimate(chain.last().product->depth()) * terms_per_element(x) *
                    size_of(x.input(0).dtype());
    return std::clamp(target.l2_bytes * 3 / 8 / std::max(bytes, scratch_per_row(chain)),
                      kFewestForStreams, kMostForStreams);
  }
  return std::min(target.l2_bytes / 2 / scratch_per_row(chain), kRowsForCachedOperands);
}

bool pays(const Chain& chain, const Target& target, int threads) {
  constexpr int64_t kTilesForThread = 8;
  constexpr int64_t kFarOperands = 4;
  if (chain.products().empty() || divides_by_panels(chain)) return true;
  const Product first = chain.products()[0];
  Dim rows = first.rows() * (chain.sheet_axes() == 0 ? first.groups() : 1);
  // Attention's scores are so much larger than its operands that those may as well come from L3.
  if (std::ranges::none_of(chain.products(), &Product::has_weights))
    return operand_bytes(chain) <= kFarOperands * target.l2_bytes;
  return operand_bytes(chain) <= target.l2_bytes && block_rows(chain, target) >= tile_rows(chain) &&
         typical(rows) >= kTilesForThread * threads * tile_rows(chain);
}

Dim starves_threads(const Chain& chain, int threads) {
  constexpr int64_t kFewestKeys = 256;
  constexpr int64_t kGroupsForThread = 4;
  std::vector<Product> products = chain.products();
  if (products.size() < 2 || !products[0].turns_panels) return 0;
  const Product& scores = products[0];
  Dim starves = 1;
  for (const Dim& positive :
       {scores.tile.rows + 1 - scores.rows(), scores.columns() + 1 - kFewestKeys,
        scores.groups() % threads, kGroupsForThread * threads - scores.groups()}) {
    starves = min(starves, max(positive, 0));
  }
  return starves;
}

int run_length(const Dim& extent, const Target& target) {
  int longest = target.vector_registers / 4;
  for (int length = longest; length > longest / 2; --length) {
    if (extent % length == 0) return length;
  }
  // Images shrink to 7 by 7 in many models.
  return static_cast<int>(std::clamp<int64_t>(extent.range().hi, 1, longest - 1));
}

loop::Width width_for(const Stage& stage, const Dim& extent, const Target& target) {
  // A CPU overlaps short chains of dependent instructions by itself. Very long ones cost too much
  // to compile several times.
  constexpr int64_t kShortChain = 12;
  constexpr int64_t kLongChain = 128;
  constexpr int64_t kInterleaved = 4;
  int lanes = lanes_for(extent, target);
  int64_t chain = flops_per_position(stage);
  int64_t most = kShortChain < chain && chain < kLongChain ? kInterleaved : 1;
  return {lanes, static_cast<int>(std::clamp<int64_t>(extent.range().hi / lanes, 1, most))};
}

}  // namespace braze::schedule
