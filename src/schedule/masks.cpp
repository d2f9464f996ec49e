#include "schedule/masks.h"

#include <cmath>

#include "base/ranges.h"
#include "graph/fold.h"
#include "loop/arithmetic.h"
#include "loop/math.h"
#include "schedule/views.h"

namespace braze::schedule {
namespace {

using enum ScalarOp;

/// A mask that leads a product of 0 to less than this leaves no finite score a weight.
constexpr double kHidden = -1e37;

Tensors in_order(Tensors tensors) {
  std::ranges::sort(tensors, {}, &Tensor::id);
  return tensors;
}

/// Whether the epilogue of `scores` only scales and squashes its product, and then adds a tensor to
/// it or selects from it.
bool applies_mask(const Stage& scores) {
  Tensors varying{scores.anchor};
  bool is_masked = false;
  for (Tensor x : in_order(scores.members)) {
    Tensors others = filter(x.inputs(), [&](Tensor input) { return !contains(varying, input); });
    if (others.size() == x->inputs.size()) continue;
    varying.push_back(x);
    bool keeps_first = contains(others, x.input(0));
    if (others.size() + 1 != x->inputs.size()) return false;
    if (x->scalar == Add || x->scalar == Sub || (x->scalar == Select && keeps_first)) {
      is_masked |= !uniform_value(others[0]);
    } else if (x->scalar != Mul && x->scalar != Tanh && (x->scalar != Div || keeps_first)) {
      return false;
    }
  }
  return is_masked && scores.value.dtype() == DType::F32;
}

/// What a tensor holds for a hidden key.
enum class Fill : uint8_t {
  Apart,  ///< It does not depend on hidden keys.
  Peak,   ///< Nor does this, and it is at least the largest score.
  Low,
  Zero,
  Unknown,
};

class Fills {
 public:
  explicit Fills(Tensor scores) : known_{{scores.id(), Fill::Low}} {}

  Fill of(Tensor x) const {
    auto found = known_.find(base_of(x).id());
    Fill fill = found == known_.end() ? Fill::Apart : found->second;
    bool moves_keys =
        fill >= Fill::Low && x->op == Op::View && x->index.back() != axes_of(x.shape()).back();
    return moves_keys ? Fill::Unknown : fill;
  }

  void add(Tensor x) { known_[x.id()] = derive(x); }

 private:
  Fill derive(Tensor x) const {
    using enum Fill;
    std::vector<Fill> in = map(x.inputs(), [&](Tensor input) { return of(input); });
    auto is = [&](ScalarOp op, const std::vector<Fill>& fills) {
      return x->scalar == op && in == fills;
    };
    if (std::ranges::all_of(in, [](Fill fill) { return fill <= Peak; }))
      return x->op == Op::Map && x->scalar == Max ? std::ranges::max(in) : Apart;
    if (x->op != Op::Map) {
      if (x->number != 1) return Unknown;
      if (x->op == Op::Contract) return in == std::vector{Zero, Apart} ? Apart : Unknown;
      return x->op != Op::Reduce ? Unknown
             : is(Max, {Low})    ? Peak
             : is(Add, {Zero})   ? Apart
                                 : Unknown;
    }
    if (is(Sub, {Low, Peak})) return Low;
    auto is_zero = [&](int i) {
      return in[i] == Zero || uniform_value(x.input(i)) == Scalar{x.dtype()};
    };
    bool vanishes = is(Exp, {Low}) || is(Cast, {Zero}) || is(Div, {Zero, Apart}) ||
                    is(Mul, {Zero, Apart}) || is(Mul, {Apart, Zero}) ||
                    (x->scalar == Select && is_zero(1) && is_zero(2));
    return vanishes ? Zero : Unknown;
  }

  std::unordered_map<NodeId, Fill> known_;
};

/// Whether the right operand of one `group` of `product` is finite in those columns and terms.
loop::Value is_finite(Emitter& emitter, const Product& product, const sym::Expr& group,
                      const loop::Span& columns, const loop::Span& terms) {
  loop::Nest& nest = emitter.nest();
  int lanes = product.tile.lanes;
  Index row = join(unflatten(group, product.group_shape()), Index(product.row_shape().size()));
  auto add = [&](const Index& at, const loop::Values& all) {
    Index position = join(row, product.turns_panels ? at : Index{at[1], at[0]});
    loop::Value x = emitter.value(product.contraction.input(1), position);
    return loop::Values{all[0] & less(abs(loop::compute(Cast, {x}, DType::F32)), INFINITY)};
  };
  Spans spans = product.turns_panels ? Spans{columns, terms} : Spans{terms, columns};
  return nest.fold(
      And, fold_over(nest, spans, {lanes}, 1, {nest.constant({DType::Bool, 1}, lanes)}, add)[0]);
}

}  // namespace

std::optional<MaskedAttention> find_masked_attention(const Chain& chain,
                                                     const Partition& partition) {
  constexpr int64_t kFewestKeys = 64;
  const Stage& scores = *chain.stages[0];
  if (!scores.product || !chain.last().product || chain.products().size() != 2) return {};
  if (scores.shape().back().range().hi < kFewestKeys || !applies_mask(scores)) return {};
  if (scores.anchor->number != 1 || scores.anchor->code_bits != 0) return {};
  MaskedAttention attention{&scores, &chain.last(), {scores.value}};
  Fills fills(scores.value);
  for (const Stage* stage : part(chain.stages, 1)) {
    auto add = [&](Tensor x, const Index& axes) {
      attention.over_keys.push_back(x);
      return refine(axes, partition.offsets(*stage)).extents == Shape{scores.shape().back()};
    };
    for (Tensor x : in_order(stage->members)) {
      fills.add(x);
      bool folds_keys = stage->fold_axes.contains(x.id()) && fills.of(x.input(0)) >= Fill::Low;
      if (folds_keys && (fills.of(x) == Fill::Unknown || !add(x, stage->fold_axes.at(x.id()))))
        return {};
    }
    Fill fill = fills.of(stage->value);
    if (fill == Fill::Unknown || stage->owner != stage->value) return {};
    if (fill >= Fill::Low && !add(stage->value, {axes_of(stage->shape()).back()})) return {};
  }
  return contains(attention.over_keys, chain.last().anchor) ? std::optional(attention)
                                                            : std::nullopt;
}

sym::Expr count_visible_keys(Emitter& emitter, const MaskedAttention& attention,
                             const sym::Expr& group, const loop::Span& rows) {
  using loop::Value;
  using loop::Values;
  loop::Nest& nest = emitter.nest();
  const Stage& scores = *attention.scores;
  const Product& product = *scores.product;
  Dim keys = product.columns();
  emitter.begin(scores);
  auto is_hidden = [&](const sym::Expr& row, const sym::Expr& key) {
    Index at = join(unflatten(group, product.group_shape()), unflatten(row, product.row_shape()),
                    Index{key});
    emitter.provide(scores.anchor, at, nest.constant({scores.anchor.dtype()}));
    return less(emitter.value(scores.value, at), kHidden);
  };
  // A row that sees nothing spreads its weight over all the keys.
  auto count_in = [&](const sym::Expr& row) {
    int lanes = product.tile.lanes;
    Values ends = nest.fold_over(
        loop::Span::all(keys), {lanes}, {nest.constant({DType::I32}, lanes)},
        [&](const sym::Expr& key, const Values& end) {
          Value skips = nest.mask() ? is_hidden(row, key) | !nest.mask() : is_hidden(row, key);
          return Values{select(skips, end[0], nest.lower(key + 1, DType::I32))};
        });
    Value end = cast(nest.fold(Max, ends[0]), DType::I64);
    return select(equal(end, 0), nest.lower(keys), end);
  };

  // A look at the last key spares most blocks that have nothing to skip.
  Value hides_last = nest.fold_over({rows.first, rows.count * min(keys, 1), rows.extent}, {},
                                    {nest.constant(Scalar::integer(DType::Bool, 1))},
                                    [&](const sym::Expr& row, const Values& all) {
                                      return Values{all[0] & is_hidden(row, max(keys - 1, 0))};
                                    })[0];
  sym::Expr searched = nest.name(select(hides_last, nest.lower(rows.count), 0), rows.extent + 1);
  Value count = nest.fold_over({rows.first, searched, rows.extent}, {},
                               {select(!hides_last, nest.lower(keys), 0)},
                               [&](const sym::Expr& row, const Values& most) {
                                 return Values{max(most[0], count_in(row))};
                               })[0];
  int width = product.tile.columns();
  sym::Expr first = nest.name((count + (width - 1)) / width, product.panels() + 1) * width;
  loop::Span hidden{first, max(keys - first, 0), keys};
  const Product& mixed = *attention.mixed->product;
  Value is_harmless = is_finite(emitter, product, group, hidden, loop::Span::all(product.depth())) &
                      is_finite(emitter, mixed, group, loop::Span::all(mixed.columns()), hidden);
  return nest.name(select(is_harmless, nest.lower(min(first, keys)), nest.lower(keys)), keys + 1);
}

}  // namespace braze::schedule
