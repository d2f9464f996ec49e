#include "schedule/quantized.h"

#include <utility>

#include "base/ranges.h"
#include "graph/fold.h"
#include "ops/ops.h"
#include "passes/constants.h"
#include "passes/rewrite.h"
#include "schedule/codes.h"
#include "schedule/loops.h"
#include "schedule/product.h"
#include "schedule/views.h"
#include "schedule/weights.h"

namespace braze::schedule {
namespace {

using enum DType;
using namespace ops;  // NOLINT(google-build-using-namespace): for its operators.

int terms_per_lane(DType left) { return static_cast<int>(4 / size_of(left)); }

/// `x` with its axes from `rank` on dropped, and size 1 on the others that it does not vary along.
Tensor compact(Tensor x, int rank) {
  Shape shape = map(interval(0, rank), [&](int i) { return varies_along(x, i) ? x.dim(i) : 1; });
  return prim::view(x, shape, join(axes_of(shape), Index(x.rank() - rank)));
}

/// The sum of `x` over its axes from `rank` on, with size 1 where it does not vary.
Tensor sum_of(Tensor x, int rank) {
  Shape shape = join(compact(x, rank).shape(), part(x.shape(), rank));
  Tensor terms = prim::view(x, shape, axes_of(shape));
  return prim::reduce(ScalarOp::Add, prim::cast(terms, I32), x.rank() - rank);
}

/// The same numbers, with codes of `dtype` that are `shift` greater.
Coded shifted(Coded x, int64_t shift, DType dtype) {
  auto add = [&](Tensor t) { return shift == 0 ? t : t + shift; };
  x.codes = map_base(x.codes, [&](Tensor t) {
    return prim::cast(shift == 0 ? t : prim::cast(t, I32) + shift, dtype);
  });
  x.zero = x.zero ? map_base(x.zero, add)
                  : ops::full(x.codes.graph(), {I32, x.codes.shape()}, static_cast<double>(shift));
  return x;
}

/// The axis of the base of `x` that its last axis, and no other index, runs straight along.
std::optional<int> source_of_last(Tensor x) {
  if (x->op != Op::View) return x.rank() - 1;
  sym::Expr last = axes_of(x.shape()).back();
  Axes sources = filter(interval(0, x.input(0).rank()),
                        [&](int axis) { return depends_on(x->index[axis], last); });
  return sources.size() == 1 && slope(x->index[sources[0]], last) == 1 ? std::optional(sources[0])
                                                                       : std::nullopt;
}

/// Every `step`th element along the last axis of `x`, in a copy that has the others after it.
Tensor first_terms(Tensor x, int step) {
  // A last axis that is made of several, as that of merged heads is, must be stored as one.
  if (!source_of_last(x)) {
    Axes own = filter(interval(0, x.rank()), [&](int axis) { return varies_along(x, axis); });
    x = restore_axes(prim::copy(keep_axes(x, own)), own, x.shape());
  }
  Tensor base = base_of(x);
  int source = *source_of_last(x);
  Axes order = join(filter(interval(0, base.rank()), [&](int axis) { return axis != source; }),
                    Axes{source});
  Shape shape = x.shape();
  shape.back() = ceil_div(x.dim(-1), step);
  Shape spare(base.rank());
  spare.back() = shape.back() * step - x.dim(-1);
  Tensor stored = ops::pad(prim::permute(base, order), Shape(base.rank()), spare);
  Index at = axes_of(shape);
  at.back() *= step;
  return prim::view(stored->op == Op::Copy ? stored : prim::copy(stored), shape,
                    pick(x->op == Op::View ? substitute(x->index, at) : at, order));
}

/// The last axis of `codes` in words, of which the last is filled with zeros.
Tensor in_words(Tensor codes, int bits, int bytes) {
  int fields = 8 / bits;
  Shape shape = codes.shape();
  shape.back() = ceil_div(codes.dim(-1), fields * bytes);
  Axes own = filter(interval(0, codes.rank()), [&](int axis) {
    return axis + 1 == codes.rank() || varies_along(codes, axis);
  });
  Shape spare(own.size());
  spare.back() = shape.back() * fields * bytes - codes.dim(-1);
  Tensor terms = ops::split_axis(ops::pad(keep_axes(codes, own), Shape(own.size()), spare), -1,
                                 {shape.back(), fields, bytes});
  Index at = axes_of({fields, bytes});
  Tensor shifts =
      prim::cast(prim::iota(codes.graph(), {fields, bytes}, at[0] * bits + at[1] * 8), U32);
  Tensor words = prim::reduce(ScalarOp::Or, (prim::cast(terms, U32) & 0xff) << shifts, 2);
  return restore_axes(prim::cast(words, bytes == 1 ? U8 : bytes == 2 ? U16 : U32), own, shape);
}

/// Whether `x` varies only along axes that `codes` does, and along none from `rank` on.
bool goes_with(Tensor x, Tensor codes, int rank) {
  return !x || std::ranges::none_of(interval(0, x.rank()), [&](int axis) {
    return varies_along(x, axis) && (axis >= rank || !varies_along(codes, axis));
  });
}

Tensor contract_codes(const Type& type, const Tensors& inputs, int bits) {
  return inputs[0].graph().add({.op = Op::Contract,
                                .type = type,
                                .inputs = ids_of(inputs),
                                .number = inputs[0].rank() - static_cast<int>(type.shape.size()),
                                .code_bits = bits});
}

/// Both operands have one scale and one zero point for the whole sum.
Tensor integer_product(Coded a, Coded b, const Type& type, const Target& target) {
  constexpr int64_t kMostTerms = 1 << 15;  // No sum of so many products of bytes overflows.
  int rank = static_cast<int>(type.shape.size());
  for (const Coded& x : {a, b}) {
    if (!goes_with(x.zero, x.codes, rank) || !goes_with(x.scale, x.codes, rank)) return {};
    if (x.zero && x.zero.dtype() != I32) return {};
  }
  Axes summed = interval(rank, a.codes.rank());
  if (type.dtype == F32 && !proves_le(product(pick(a.codes.shape(), summed)), kMostTerms))
    return {};
  // Channels go last. They are the first axis of a convolution's sum.
  std::ranges::rotate(summed, summed.begin() + 1);
  auto turn = [&](Tensor x) { return keep_axes(x, join(interval(0, rank), summed)); };
  a = a.moved(turn);
  b = b.moved(turn);
  if (!varies_along(a.codes, a.codes.rank() - 1)) return {};

  a = shifted(a, a.range.lo < 0 ? 128 : 0, U8);
  // With weights of 7 bits, two products fit in 16.
  bool fits_narrow_sums = !target.has_byte_dots && has_seven_bits(b.codes);
  b = shifted(b, b.range.hi > 127 ? -128 : 0, I8);
  DType left = target.has_byte_dots || fits_narrow_sums ? U8 : I16;
  int step = terms_per_lane(left);
  Tensor terms = map_base(a.codes, [&](Tensor x) { return prim::cast(x, left); });
  Tensor sums =
      contract_codes({I32, type.shape}, {first_terms(terms, step), in_words(b.codes, 8, step)}, 8);
  Tensor a_zero = compact(a.zero, rank);
  if (uniform_value(a.zero) != Scalar{I32}) sums = sums - a_zero * sum_of(b.codes, rank);
  if (uniform_value(b.zero) != Scalar{I32}) {
    Tensor total = sum_of(a.codes, rank) - a_zero * product(part(a.codes.shape(), rank));
    sums = sums - compact(b.zero, rank) * total;
  }
  Tensor scale;
  for (Tensor x : {a.scale, b.scale}) {
    if (x) scale = scale ? scale * compact(x, rank) : compact(x, rank);
  }
  return ops::affine(prim::cast(sums, type.dtype), scale, {});
}

/// The weights `b` have a scale and a zero point for each block of the one axis of the sum.
Tensor block_product(Tensor a, Coded b, const Type& type, const Target& target) {
  constexpr int64_t kLongestRun =
      32;  // So many products of 8 bits by 4 fit in two sums of 16 bits.
  constexpr int64_t kShortestRun = 16;
  int rank = a.rank() - 1;
  Graph& graph = a.graph();
  if (!b.scale || !a.dim(-1).is_constant() || !varies_along(a, rank)) return {};
  Shape loops = refine({axes_of(a.shape()).back()}, {offset_in_base(b.scale)}).extents;
  int64_t block = loops.back().offset();
  int64_t run = std::gcd(block, kLongestRun);
  if (run < kShortestRun) return {};
  auto in_runs = [&](Tensor x) {
    return ops::split_axis(x, -1, {a.dim(-1) / block, block / run, x.dim(-1) * run / a.dim(-1)});
  };
  auto fits = [&](const Coded& x) {
    Coded split = x.moved(in_runs);
    return goes_with(split.zero, split.codes, rank + 2) &&
           goes_with(split.scale, split.codes, rank + 2);
  };
  if (!fits(b)) return {};
  std::optional<Coded> coded = as_coded(a);
  bool has_dots =
      coded && !coded->zero && coded->scale && coded->codes.dtype() == I8 && fits(*coded);

  int64_t span = b.range.hi - b.range.lo;
  int bits = span < 4 ? 2 : span < 16 ? 4 : 8;
  b = shifted(b, -b.range.lo, U8);
  DType left = !has_dots ? F32 : bits < 8 || target.has_byte_dots ? I8 : I16;
  int bytes = terms_per_lane(left);
  Tensor terms =
      map_base(has_dots ? coded->codes : a, [&](Tensor x) { return prim::cast(x, left); });
  Tensor one = ops::scalar(graph, F32, 1);
  Tensor sum = has_dots ? prim::cast(sum_of(in_runs(coded->codes), rank + 2), F32) : one;
  Tensor zero = prim::cast(compact(in_runs(b.zero), rank + 2), F32);
  if (has_dots && zero.size() == 1) sum = sum * std::exchange(zero, one);
  Tensors inputs{in_runs(first_terms(terms, bytes * 8 / bits)),
                 in_runs(in_words(b.codes, bits, bytes))};
  Tensor left_scale = has_dots ? compact(in_runs(coded->scale), rank + 2) : one;
  for (Tensor x : {left_scale, compact(in_runs(b.scale), rank + 2), sum, zero})
    inputs.push_back(ops::broadcast_to(ops::unsqueeze(x, {-1}), inputs[0].shape()));
  return contract_codes(type, inputs, bits);
}

}  // namespace

int terms_per_element(Tensor contraction) {
  int bits = contraction->code_bits;
  return bits == 0 ? 1 : terms_per_lane(contraction.input(kLeft).dtype()) * 8 / bits;
}

std::unique_ptr<Graph> use_codes(const Graph& source, const Target& target) {
  ConstantTensors constants;
  return rewrite(source, [&](Graph& graph, const Node& node, NodeId) {
    if (node.op != Op::Contract) return Tensor();
    Tensor a(&graph, node.inputs[0]);
    Tensor b(&graph, node.inputs[1]);
    if (constants.contains(base_of(a))) std::swap(a, b);
    std::optional<Coded> right = size_of(b.dtype()) != 4 ? std::nullopt : as_coded(b);
    if (!right || constants.contains(base_of(a)) || node.number == 0 ||
        !column_axis_of(a, right->codes, a.rank() - node.number, target)) {
      return Tensor();
    }
    std::optional<Coded> left = as_coded(a);
    if (left && constants.contains(base_of(left->codes))) return Tensor();
    if (Tensor product = left ? integer_product(*left, *right, node.type, target) : Tensor())
      return product;
    bool has_weights = node.number == 1 && constants.contains(base_of(b));
    return has_weights ? block_product(a, *right, node.type, target) : Tensor();
  });
}

}  // namespace braze::schedule
