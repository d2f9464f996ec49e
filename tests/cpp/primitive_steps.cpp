#include "base/ranges.h"
#include "steps.h"

namespace braze::test {
namespace {

using enum ScalarOp;
using enum DType;

bool anything(const Value&) { return true; }

template <class T>
std::vector<T> with(std::vector<T> elements, int i, std::type_identity_t<T> value) {
  elements[i] = value;
  return elements;
}

Value permute(Draft& d) {
  Value x = any_value(d);
  return d.permute(x, d.random.permutation(x.rank()));
}

Value reshape(Draft& d) {
  Value x = any_value(d);
  Shape factors;
  for (const Dim& size : x.shape()) {
    int by = d.random.of({1, 2, 2, 3, 4});
    factors = join(factors, size % by == 0 ? Shape{size / by, by} : Shape{size});
  }
  if (d.random.one_in(4)) factors = pick(factors, d.random.permutation(std::ssize(factors)));
  Shape shape;
  for (const Dim& factor : factors) {
    if (shape.empty() || (shape.size() < 5 && d.random.one_in(2))) shape.push_back(1);
    shape.back() *= factor;
  }
  return d.reshape(x, shape);
}

Value slice(Draft& d) {
  Value x = any_value(d, 1);
  int axis = d.random.below(x.rank());
  int start = d.random.below(3);
  int step = d.random.of({1, 1, 2, 3});
  Shape shape =
      with(x.shape(), axis, ceil_div(max(x.dim(axis) - start - d.random.below(2), 0), step));
  sym::Expr at = start + step * axes_of(shape)[axis];
  return d.view(x, shape,
                with(axes_of(shape), axis, d.random.one_in(4) ? x.dim(axis) - 1 - at : at));
}

/// Tiles, repeats, or broadcasts along a new axis.
Value repeat(Draft& d) {
  Value x = any_value(d, 1);
  int axis = d.random.below(x.rank());
  if (x.rank() < 5 && d.random.one_in(2)) {
    Shape shape = join(part(x.shape(), 0, axis), Shape{d.size()}, part(x.shape(), axis));
    return d.view(x, shape, join(part(axes_of(shape), 0, axis), part(axes_of(shape), axis + 1)));
  }
  Shape shape = with(x.shape(), axis, x.dim(axis) * 2);
  sym::Expr at = axes_of(shape)[axis];
  return d.view(x, shape,
                with(axes_of(shape), axis, d.random.one_in(2) ? at / 2 : at % x.dim(axis)));
}

Value concat(Draft& d) {
  Value x = any_value(d, 1);
  int axis = d.random.below(x.rank());
  std::vector pieces{x};
  for (int i = d.random.below(3); i >= 0; --i) {
    Shape shape = with(x.shape(), axis, d.random.one_in(2) ? x.dim(axis) : d.size());
    pieces.push_back(
        d.operand({x.dtype(), shape}, [&](auto& y) { return x.is_exact() || y.is_bounded(); }));
  }
  return d.concat(pick(pieces, d.random.permutation(std::ssize(pieces))), axis);
}

Value copy(Draft& d) {
  Value x = any_value(d);
  return d.add({.op = Op::Copy, .type = x.type(), .inputs = {x.id()}}, x.bound, x.error);
}

/// `op` of `x` and of as many more operands as it takes.
Value map_with(Draft& d, ScalarOp op, Value x, bool (*fits)(const Value&)) {
  std::vector operands{x};
  while (std::ssize(operands) < info(op).arity) operands.push_back(d.operand(x.type(), fits));
  return d.map(op, pick(operands, d.random.permutation(info(op).arity)));
}

Value arithmetic(Draft& d) {
  Value x = d.choose(is_summable, d.random.of({F32, F32, F64, I32, I64, U8}));
  return map_with(d, d.random.of({Add, Add, Sub, Mul, Mul, Fma, Neg, Abs, Min, Max}), x,
                  is_summable);
}

Value exact_op(Draft& d) {
  Value x = d.choose(is_comparable, d.random.of({F32, I8, I16, U32, U64, Bool}));
  std::vector ops{Neg, Abs, Not, Floor, Ceil, Round, Min,       Max,
                  And, Or,  Xor, Shl,   Shr,  Less,  LessEqual, Equal};
  if (is_integer(x.dtype())) ops = join(ops, std::vector{Div, Rem});
  ScalarOp op = d.random.of(filter(ops, [&](ScalarOp o) { return accepts(o, x.dtype()); }));
  return map_with(d, op, x, is_comparable);
}

Value approximation(Draft& d) {
  Value x = d.choose([](auto& y) { return is_summable(y) && is_float(y.dtype()); }, F32);
  if (d.random.one_in(4))
    x = {d.map(Div, {x, d.number(d.random.of({2, 3, 7}), x.type())}), x.bound,
         x.error + x.bound * 0x1p-22};
  return d.map(
      x.bound < 5 ? d.random.of({Exp, Expm1, Tanh}) : d.random.of({Tanh, Erf, Sin, Cos, Atan}),
      {x});
}

Value select(Draft& d) {
  Value x = any_value(d);
  Value y = d.operand(x.type(), [&](auto& z) { return x.is_exact() || z.is_bounded(); });
  Value condition = d.operand({Bool, x.shape()}, anything);
  if (d.random.one_in(3)) {
    auto axis = [&] {
      return d.iota(x.shape(), d.random.of(join(axes_of(x.shape()), x.shape(), Index{2})));
    };
    condition = d.map(d.random.of({Less, LessEqual, Equal}), {axis(), axis()});
  }
  return d.map(Select, {condition, x, y});
}

Value cast(Draft& d) {
  Value x = d.choose(is_number, d.random.of(number_dtypes()));
  if (is_integer(x.dtype()) && d.random.one_in(2)) {
    return {d.map(Cast, {d.map(Rem, {x, d.number(5, x.type())})}, F32), 4};
  }
  DType dtype = x.is_exact() ? d.random.of(number_dtypes()) : d.random.of({F32, F64});
  bool reinterprets = is_integer(x.dtype()) && dtype != Bool && dtype != x.dtype() &&
                      size_of(dtype) == size_of(x.dtype());
  return d.map(reinterprets && d.random.one_in(2) ? Bitcast : Cast, {x}, dtype);
}

/// A combiner that gives the same result for `x` in any order, as far as its error says.
ScalarOp combiner_for(Draft& d, const Value& x) {
  if (is_float(x.dtype()))
    return x.is_bounded() && (!x.is_exact() || d.random.one_in(2)) ? Add : d.random.of({Min, Max});
  return x.dtype() == Bool ? d.random.of({And, Or, Xor, Max})
                           : d.random.of({Add, Add, Mul, Min, Max, And, Or, Xor});
}

Value foldable(Draft& d) {
  return d.choose([](auto& x) { return x.rank() > 0 && is_computed_on(x); }, F32);
}

Value reduce(Draft& d) {
  Value x = foldable(d);
  if (d.random.one_in(2)) x = d.permute(x, d.random.permutation(x.rank()));
  return d.reduce(combiner_for(d, x), x, d.random.one_in(2) ? 1 : d.random.below(x.rank() + 1));
}

Value scan(Draft& d) {
  Value x = foldable(d);
  ScalarOp op = combiner_for(d, x);
  int axis = d.random.below(x.rank());
  Value total = d.reduce(
      op, d.view(x, {x.dim(axis)}, with(Index(x.rank()), axis, sym::index(0, x.dim(axis)))), 1);
  return d.add({.op = Op::Scan, .type = x.type(), .inputs = {x.id()}, .scalar = op, .number = axis},
               total.bound, total.error);
}

/// Two operands that each leave out some axes of one shape.
Value contract(Draft& d) {
  Value x = d.choose([](auto& y) { return is_summable(y) && y.rank() < 5; },
                     d.random.of({F32, F32, F64, I32}));
  Shape shape = join(x.shape(), Shape{d.size()});
  Value a = d.view(x, shape, part(axes_of(shape), 0, x.rank()));
  a = d.permute(a, d.random.permutation(a.rank()));
  return d.contract(a, d.operand(a.type(), is_summable), 1 + d.random.below(std::min(a.rank(), 2)));
}

/// Positions of `shape` along an axis of `extent`, which is never empty. Some are negative.
NodeId positions(Draft& d, const Shape& shape, const Dim& extent) {
  if (d.random.one_in(4)) {
    sym::Expr at = d.random.of(join(axes_of(shape), Index{0, 1})) % extent;
    return d.iota(shape, d.random.one_in(3) ? -1 - at : at).id();
  }
  Value limit = d.add({.op = Op::Sizes, .type = {I64, {}}, .index = {extent}});
  return d.map(Rem, {d.operand({I64, shape}, anything), d.view(limit, shape, {})}).id();
}

/// `x` with the `axes` that may be empty made longer by one.
Value never_empty(Draft& d, Value x, const std::vector<int>& axes) {
  for (int axis : axes) {
    if (proves_lt(0, x.dim(axis))) continue;
    x = d.concat({x, d.constant({x.dtype(), with(x.shape(), axis, 1)}, Content::Whole)}, axis);
  }
  return x;
}

/// What a Gather or Scatter needs: `x`, and positions along one of its axes or along all.
std::pair<Shape, std::vector<NodeId>> indexing(Draft& d, Value& x) {
  if (d.random.one_in(4)) {
    x = never_empty(d, x, interval(0, x.rank()));
    Shape shape = d.shape(d.random.below(3));
    return {shape, map(x.shape(), [&](const Dim& extent) { return positions(d, shape, extent); })};
  }
  int axis = d.random.below(x.rank());
  x = never_empty(d, x, {axis});
  Shape shape = with(x.shape(), axis, d.size());
  auto all = map(axes_of(shape), [&](const sym::Expr& at) { return d.iota(shape, at).id(); });
  all[axis] = positions(d, d.random.one_in(2) ? shape : Shape{shape[axis]}, x.dim(axis));
  Value chosen{{&d.graph, all[axis]}};
  if (chosen.shape() != shape) all[axis] = d.view(chosen, shape, {axes_of(shape)[axis]}).id();
  return {shape, all};
}

Value gather(Draft& d) {
  Value x = any_value(d, 1);
  auto [shape, at] = indexing(d, x);
  return d.add(
      {.op = Op::Gather, .type = {x.dtype(), shape}, .inputs = join(std::vector{x.id()}, at)},
      x.bound, x.error);
}

Value scatter(Draft& d) {
  Value x = any_value(d, 1);
  auto [shape, at] = indexing(d, x);
  Value updates = d.operand({x.dtype(), shape}, [](auto& y) {
    return y.is_bounded() && y.is_exact() && (!is_float(y.dtype()) || y.bound < 9);
  });
  Node node{
      .op = Op::Scatter, .type = x.type(), .inputs = join(std::vector{x.id(), updates.id()}, at)};
  if (is_computed_on(x) && d.random.one_in(2)) node.scalar = combiner_for(d, x);
  if (!is_float(x.dtype())) return d.add(node);
  double count = node.scalar == Add ? static_cast<double>(d.largest(product(shape))) : 1;
  double bound = x.bound + count * updates.bound;
  return d.add(node, bound, x.is_exact() ? 0 : x.error + count * bound * 0x1p-23);
}

Value iota(Draft& d) {
  Shape shape = d.shape(1 + d.random.below(3));
  auto atom = [&] { return d.random.of(join(axes_of(shape), axes_of(shape), shape)); };
  sym::Expr value = atom() * d.random.between(-3, 3) + d.random.between(-4, 4);
  return d.iota(shape, d.random.one_in(3) ? value / 3 : value + atom());
}

Value sizes(Draft& d) {
  Shape shape = any_value(d, 1).shape();
  return d.add({.op = Op::Sizes, .type = {I64, {shape.size()}}, .index = shape});
}

constexpr Step kSteps[] = {permute,    reshape,  slice,    repeat,        concat, copy, arithmetic,
                           arithmetic, exact_op, exact_op, approximation, select, cast, reduce,
                           scan,       contract, gather,   scatter,       iota,   sizes};

}  // namespace

std::span<const Step> primitive_steps() { return kSteps; }

Value any_value(Draft& d, int least_rank) {
  DType dtype =
      d.random.one_in(2) ? F32 : d.random.of(join(number_dtypes(), std::vector{I4, String}));
  return d.choose([&](const Value& x) { return x.rank() >= least_rank; }, dtype);
}

}  // namespace braze::test
