#include "schedule/sums.h"

#include "base/error.h"
#include "base/ranges.h"
#include "loop/arithmetic.h"
#include "schedule/quantized.h"

namespace braze::schedule {

using loop::Value;
using loop::Values;

Values accumulate(Emitter& emitter, Tensor contraction, const TileWork& work, Values sums) {
  loop::Nest& nest = emitter.nest();
  auto left = [&](const Index& row, const Index& position, int turn = 0) {
    Index at = join(row, Index{0}, substitute(work.sum_index, position));
    if (contraction->code_bits == 0) return emitter.value(contraction.input(0), at);
    return emitter.word(contraction.input(0), at, turn);
  };
  auto add_one = [&](const Index& position, Values totals) {
    for (int turn = 0; turn < terms_per_element(contraction); ++turn) {
      nest.effect({loop::Opcode::Fence});
      Values b = work.right(position, turn);
      auto total = totals.begin();
      for (const Index& row : work.rows) {
        Value a = left(row, position, turn);
        for (size_t i = 0; i < b.size(); ++i, ++total) *total = fma(a, b[i], *total);
      }
    }
    return totals;
  };
  // LLVM likes to leave a sum in the register of a dying factor, and then runs out of registers
  // moving it back. A masked multiply-add must leave it in place, and LLVM cannot see that no lane
  // of this mask is off.
  auto all_lanes = [&] {
    Value lanes = nest.pure({loop::Opcode::Lanes, DType::I32, sums[0]->lanes});
    return less(-lanes, cast(min(nest.pure({loop::Opcode::Task}), 0) + 1, DType::I32));
  };
  auto add_pair = [&](const Index& first, const Index& second, Values totals) {
    Values b0 = work.right(first, 0);
    Values b1 = work.right(second, 0);
    auto total = totals.begin();
    for (const Index& row : work.rows) {
      Value a0 = left(row, first);
      Value a1 = left(row, second);
      for (size_t i = 0; i < b0.size(); ++i, ++total)
        *total = select(all_lanes(), fma(a0 + b1[i], a1 + b0[i], *total), *total);
    }
    return totals;
  };

  if (!contraction->is_paired) {
    return fold_over(nest, work.sum_spans, {}, work.unroll, sums,
                     [&](const Index& at, const Values& totals) {
                       work.on_step(at, 1);
                       return add_one(at, totals);
                     });
  }
  invariant(work.sum_spans.size() == 1, "a paired product sums over several loops");
  const auto& [first, count, extent] = work.sum_spans[0];
  sym::Expr triples = count / 3;
  sums = nest.fold_over(
      {0, triples, extent / 3}, {}, sums, [&](const sym::Expr& triple, const Values& totals) {
        auto term = [&](int i) { return Index{nest.name(first + 3 * triple + i, extent)}; };
        work.on_step(term(0), 3);
        return add_one(term(2), add_pair(term(0), term(1), totals));
      });
  if (extent % 3 == 0) return sums;
  return nest.fold_over(
      {first + 3 * triples, count - 3 * triples, extent}, {}, sums,
      [&](const sym::Expr& term, const Values& totals) { return add_one({term}, totals); });
}

}  // namespace braze::schedule
