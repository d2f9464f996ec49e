// The compositions that the scheduler has tiled and chained schedules for.
#include <cmath>

#include "base/ranges.h"
#include "steps.h"

namespace braze::test {
namespace {

using enum ScalarOp;

constexpr int64_t kMostProducts = 3'000'000;

Content content(Draft& d) { return d.random.of({Content::Whole, Content::Real}); }

/// An earlier f32 value of `rank`, or a new one.
Value activations(Draft& d, int rank) {
  auto earlier = filter(d.pool, [&](const Value& x) {
    return x.dtype() == DType::F32 && x.rank() == rank && x.bound < 3000;
  });
  if (!earlier.empty() && !d.random.one_in(4)) return earlier.back();
  DType dtype = d.random.one_in(12) ? DType::F64 : DType::F32;
  return d.leaf({dtype, d.shape(rank)}, content(d));
}

Value weights(Draft& d, DType dtype, const Shape& shape) {
  std::vector<int> order = interval(0, std::ssize(shape));
  if (d.random.one_in(2)) order = d.random.permutation(std::ssize(shape));
  if (d.context.is_trained)
    return d.permute(d.constant({dtype, pick(shape, order)}, Content::Real), inverse(order));
  Type stored{d.random.one_in(6) ? d.random.of({DType::F16, DType::BF16, DType::I8}) : dtype,
              pick(shape, order)};
  if (stored.dtype != dtype) {
    return d.permute({d.map(Cast, {d.constant(stored, Content::Whole)}, dtype), 3}, inverse(order));
  }
  return d.permute(d.random.one_in(3) ? d.leaf(stored, content(d)) : d.constant(stored, content(d)),
                   inverse(order));
}

/// `x`, whose axes are `axes` of `shape`, at every position of that.
Value spread(Draft& d, Value x, const Shape& shape, const std::vector<int>& axes) {
  return d.view(x, shape, pick(axes_of(shape), axes));
}

Value along_last(Draft& d, Value x, const Shape& shape) {
  return spread(d, x, shape, interval(0, x.rank()));
}

Value epilogue(Draft& d, Value x, int channels) {
  if (d.random.one_in(2)) {
    x = d.map(Add, {x, spread(d, weights(d, x.dtype(), {x.dim(channels)}), x.shape(), {channels})});
  }
  if (d.random.one_in(4)) x = d.map(Add, {x, d.operand(x.type(), is_summable)});
  return d.random.one_in(2) ? d.map(Max, {x, d.number(0, x.type())}) : x;
}

/// [..., m, k] by [k, n] or [..., k, n].
Value multiply(Draft& d, Value a, Value b) {
  int r = a.rank();
  Shape shape = join(part(a.shape(), 0, r - 1), Shape{b.dim(-1), a.dim(-1)});
  return d.contract(spread(d, a, shape, join(interval(0, r - 1), std::vector{r})),
                    spread(d, b, shape, join(interval(0, b.rank() - 2), std::vector{r, r - 1})), 1);
}

Dim width_for(Draft& d, const Dim& products_for_each) {
  for (Dim size :
       {d.context.is_trained ? d.random.of({48, 256, 261, 272}) : d.size(), Dim(36), Dim(20)}) {
    if (d.largest(size * products_for_each) <= kMostProducts) return size;
  }
  return 2;
}

Value matmul(Draft& d) {
  Value a = activations(d, d.random.of({1, 2, 2, 3, 3, 4}));
  if (d.context.is_trained && !d.random.one_in(4)) {
    Dim rows = d.context.sizes.empty() ? Dim(d.random.between(16, 40)) : d.context.sizes[0];
    a = d.leaf({DType::F32, {d.random.between(1, 2), rows, d.random.between(128, 133)}},
               content(d));
  }
  Shape batch = a.rank() > 2 && d.random.one_in(3) ? part(a.shape(), 0, a.rank() - 2) : Shape{};
  Value b = weights(d, a.dtype(), join(batch, Shape{a.dim(-1), width_for(d, a.size())}));
  return epilogue(d, multiply(d, a, b), a.rank() - 1);
}

Value pad(Draft& d, Value x, int axis, int before, int after, double value) {
  auto margin = [&](int width) {
    Type type = x.type();
    type.shape[axis] = width;
    return d.number(value, type);
  };
  return d.concat({margin(before), x, margin(after)}, axis);
}

/// [n, c, space...] as [n, c, positions..., taps...].
Value windows(Draft& d, Value x, double padding) {
  int space = x.rank() - 2;
  Shape shape = x.shape();
  std::vector<int> strides, dilations;
  int taps = 0;
  for (int axis = 2; axis < 2 + space; ++axis) {
    if (taps == 0 || !d.context.is_trained) taps = d.random.of({1, 2, 3, 3, 3, 3, 5});
    strides.push_back(d.random.one_in(d.context.is_trained ? 12 : 4) ? 2 : 1);
    dilations.push_back(d.random.one_in(6) ? 2 : 1);
    if (!d.random.one_in(4))
      x = pad(d, x, axis, taps / 2, d.random.one_in(4) ? 0 : taps / 2, padding);
    shape[axis] = max((x.dim(axis) - (taps - 1) * dilations.back() - 1) / strides.back() + 1, 0);
    shape.push_back(taps);
  }
  Index axes = axes_of(shape);
  for (int i = 0; i < space; ++i)
    axes[2 + i] = axes[2 + i] * strides[i] + axes[2 + space + i] * dilations[i];
  return d.view(x, shape, part(axes, 0, x.rank()));
}

Value convolution(Draft& d) {
  Value x = activations(d, d.random.of({3, 4, 4, 4}));
  if (d.context.is_trained && !d.random.one_in(4)) {
    Shape image = d.random.one_in(3) ? Shape{d.size()}
                                     : Shape{d.random.between(5, 12), d.random.between(5, 12)};
    x = d.leaf({DType::F32, join(Shape{d.random.between(1, 2), d.random.of({24, 32, 35})}, image)},
               content(d));
  }
  int space = x.rank() - 2;
  Value patches = windows(d, x, 0);
  Dim groups = d.random.one_in(4) && x.dim(1).is_constant() && x.dim(1) != 0 ? x.dim(1)
               : x.dim(1) % 2 == 0 && d.random.one_in(5)                     ? 2
                                                                             : 1;
  Dim inputs = x.dim(1) / groups;
  Dim outputs = inputs == 1 && groups != 1 ? 1 : width_for(d, patches.size());
  Shape positions = part(patches.shape(), 2, 2 + space);
  Shape taps = part(patches.shape(), 2 + space);
  // [n, group, output, positions..., input, taps...]
  Shape shape = join(Shape{x.dim(0), groups, outputs}, positions, Shape{inputs}, taps);
  Index i = axes_of(shape);
  Value a = d.view(
      patches, shape,
      join(Index{i[0], i[1] * inputs + i[3 + space]}, part(i, 3, 3 + space), part(i, 4 + space)));
  Value b = d.view(weights(d, x.dtype(), join(Shape{groups * outputs, inputs}, taps)), shape,
                   join(Index{i[1] * outputs + i[2]}, part(i, 3 + space)));
  return epilogue(
      d, d.reshape(d.contract(a, b, 1 + space), join(Shape{x.dim(0), groups * outputs}, positions)),
      1);
}

Value pool(Draft& d) {
  Value x = activations(d, d.random.of({3, 4, 4}));
  return d.reduce(d.random.of({Max, Add}), windows(d, x, -2), x.rank() - 2);
}

Value softmax_of(Draft& d, Value x) {
  Value shifted = d.map(Sub, {x, along_last(d, d.reduce(Max, x, 1), x.shape())});
  Value powers = d.map(Exp, {shifted});
  Value result = d.map(Div, {powers, along_last(d, d.reduce(Add, powers, 1), x.shape())});
  return {result, 1, 4 * x.error + 4e-6};
}

Value softmax(Draft& d) {
  Value x = activations(d, d.random.of({1, 2, 3, 4}));
  return softmax_of(d, d.random.one_in(3) ? d.permute(x, d.random.permutation(x.rank())) : x);
}

Value attention(Draft& d) {
  Value q = activations(d, d.random.of({2, 3, 4, 4}));
  if (q.rank() == 4 && d.random.one_in(2)) q = d.permute(q, {0, 2, 1, 3});
  Shape batch = part(q.shape(), 0, q.rank() - 2);
  Dim keys = width_for(d, q.size());
  auto source = [&](const Shape& last) {
    Shape shape = join(batch, last);
    std::vector<int> order = d.random.permutation(std::ssize(shape));
    return d.permute(d.leaf({q.dtype(), pick(shape, order)}, content(d)), inverse(order));
  };
  Value scores = multiply(d, q, source({q.dim(-1), keys}));
  scores = d.map(Mul, {scores, d.number(0.125, scores.type())});
  if (d.random.one_in(2)) scores = d.map(Add, {scores, d.operand(scores.type(), is_summable)});
  if (d.random.one_in(3)) {
    Index i = axes_of(scores.shape());
    Value seen = d.map(LessEqual,
                       {d.iota(scores.shape(), i.back()), d.iota(scores.shape(), i[i.size() - 2])});
    scores = d.map(Select, {seen, scores, d.number(-HUGE_VAL, scores.type())});
  }
  Value shares = softmax_of(d, scores);
  Value result = multiply(d, shares, source({keys, width_for(d, scores.size())}));
  // The shares sum to 1, and their error is relative.
  return {result, 3, 3 * shares.error + 1e-5};
}

Value normalization(Draft& d) {
  Value x = activations(d, d.random.of({2, 3, 4}));
  int axes = 1 + d.random.below(2);
  Dim count = product(part(x.shape(), x.rank() - axes));
  auto mean = [&](Value y) {
    Value sum = d.reduce(Add, y, axes);
    Value size = d.add({.op = Op::Sizes, .type = {DType::I64, {}}, .index = {count}});
    return d.map(Div, {sum, d.view(d.map(Cast, {size}, x.dtype()), sum.shape(), {})});
  };
  Value centred = d.random.one_in(3) ? x : d.map(Sub, {x, along_last(d, mean(x), x.shape())});
  Value variance = mean(d.map(Mul, {centred, centred}));
  Value deviation = d.map(Sqrt, {d.map(Add, {variance, d.number(1, variance.type())})});
  Value result = d.map(Div, {centred, along_last(d, deviation, x.shape())});
  double bound = std::min(2 * x.bound, std::sqrt(d.largest(count)) + 1);
  return epilogue(d, {result, bound, (1 + bound) * (2 * x.error + 1e-5) + x.bound * 1e-6},
                  x.rank() - 1);
}

/// Two paths from one value that meet again, as in a residual block, a gate or an inception module.
Value fork(Draft& d) {
  Value x = activations(d, d.random.of({2, 3, 4}));
  auto project = [&](Value y, const Dim& width) {
    return epilogue(d, multiply(d, y, weights(d, y.dtype(), {y.dim(-1), width})), y.rank() - 1);
  };
  Dim width = width_for(d, x.size());
  Value wide = project(x, width);
  if (!wide.is_bounded()) return wide;
  switch (d.random.below(4)) {
    case 0: return d.map(Add, {x, project(d.map(Tanh, {wide}), x.dim(-1))});
    case 1: return d.map(Mul, {d.map(Erf, {wide}), d.random.one_in(2) ? wide : project(x, width)});
    case 2: return d.concat({wide, x, softmax_of(d, wide)}, x.rank() - 1);
    default: return d.concat({project(x, width), wide}, d.random.below(x.rank()));
  }
}

constexpr Step kSteps[] = {fork, matmul,  matmul,    convolution,  convolution,
                           pool, softmax, attention, normalization};

}  // namespace

std::span<const Step> layer_steps() { return kSteps; }

}  // namespace braze::test
