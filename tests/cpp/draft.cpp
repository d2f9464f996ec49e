#include "draft.h"

#include <cmath>

#include "base/ranges.h"
#include "graph/primitives.h"
#include "graph/verify.h"

namespace braze::test {
namespace {

using enum ScalarOp;

double epsilon(DType dtype) {
  return is_half(dtype) ? 0x1p-7 : dtype == DType::F32 ? 0x1p-22 : 0x1p-51;
}

Value described(Tensor x, Content content) {
  if (!is_float(x.dtype()) || content == Content::Any) return {x};
  return content == Content::Whole ? Value{x, 3} : Value{x, 1, 1e-300};
}

/// `x`, where it was rounded `times` on the way from operands that may not have been whole.
Value rounded(Value x, double times) {
  bool stays_whole = x.is_exact() && x.bound * epsilon(x.dtype()) <= 1;
  if (is_float(x.dtype()) && !stays_whole) x.error += times * x.bound * epsilon(x.dtype());
  return x;
}

Value bound_map(ScalarOp op, Value x, const std::vector<Value>& inputs) {
  const Value& a = inputs[op == Select ? 1 : 0];
  const Value& b = inputs.back();
  if (!is_float(x.dtype())) return x;
  auto approximation = [&](double bound, double slope) {
    return Value{x, bound, slope * a.error + 4 * bound * epsilon(x.dtype())};
  };
  switch (op) {
    case Add:
    case Sub: return rounded({x, a.bound + b.bound, a.error + b.error}, 1);
    case Mul: return rounded({x, a.bound * b.bound, a.error * b.bound + b.error * a.bound}, 1);
    case Fma: return bound_map(Add, x, {bound_map(Mul, x, {a, inputs[1]}), b});
    case Exp:
    case Expm1: return approximation(std::exp(a.bound), std::exp(a.bound));
    case Tanh:
    case Erf:
    case Sin:
    case Cos:
    case Atan: return approximation(1.6, 1.2);
    case Cast:
      if (a.dtype() == DType::Bool) return {x, 1};
      if (a.is_exact()) return {x, a.bound * epsilon(x.dtype()) <= 1 ? a.bound : HUGE_VAL};
      return rounded({x, a.bound, a.error}, 1);
    default: return {x, std::max(a.bound, b.bound), std::max(a.error, b.error)};
  }
}

}  // namespace

Array random_array(Random& random, DType dtype, const Extents& shape, Content content) {
  Array array(dtype, shape);
  if (dtype == DType::String) {
    std::vector<std::string> words(array.size());
    for (std::string& word : words) word.assign(random.below(30), random.of({'a', 'b', 'c'}));
    return Array::of_strings(std::move(words), shape);
  }
  for (int64_t i = 0; i < array.size(); ++i) {
    Scalar value = content == Content::Any || dtype == DType::Bool ? random.any(dtype)
                   : content == Content::Real && is_float(dtype)
                       ? Scalar::real(dtype, random.real(-1, 1))
                       : Scalar::integer(dtype, random.between(-3, 3));
    value.store(array, i);
  }
  return array;
}

Dim Draft::size() {
  if (!context.sizes.empty() && random.one_in(3)) return random.of(context.sizes);
  if (context.is_large && random.one_in(12)) return random.of({128, 200, 257, 384, 1000});
  if (context.is_large && !random.one_in(3))
    return random.of({8, 16, 17, 24, 31, 32, 48, 64, 65, 100});
  return random.one_in(40) ? 0 : random.of({1, 2, 2, 3, 3, 4, 5, 6, 7, 9});
}

Shape Draft::shape(int rank) {
  while (true) {
    Shape sizes = braze::map(interval(0, rank), [&](int) { return size(); });
    if (largest(product(sizes)) <= 20000) return sizes;
  }
}

void Draft::set_largest(const Dim& symbol, int64_t value) {
  context.largest.resize(graph.symbol_count());
  if (symbol.atom()) context.largest[symbol.atom()->id] = value;
}

Value Draft::leaf(const Type& type, Content content) {
  auto is_fed = [&](const Dim& size) {
    return size.is_constant() || contains(context.sizes, size);
  };
  if (is_region_ || random.one_in(4) || !std::ranges::all_of(type.shape, is_fed)) {
    return constant(type, content);
  }
  context.inputs.push_back(content);
  return described(graph.add_input(type), content);
}

Value Draft::constant(const Type& type, Content content) {
  // A size that is not constant runs round a short axis.
  Extents extents =
      braze::map(type.shape, [](const Dim& size) { return size.constant().value_or(5); });
  Value data =
      described(prim::constant(graph, random_array(random, type.dtype, extents, content)), content);
  Index index = axes_of(type.shape);
  for (size_t axis = 0; axis < index.size(); ++axis) {
    if (!type.shape[axis].is_constant()) index[axis] = index[axis] % 5;
  }
  return data.type() == type ? data : view(data, type.shape, index);
}

Value Draft::number(double value, const Type& type) {
  Tensor one = prim::scalar(graph, Scalar::real(type.dtype, value));
  return view({one, std::abs(value), value == std::floor(value) ? 0 : 1e-300}, type.shape, {});
}

Value Draft::choose(const std::function<bool(const Value&)>& fits, DType dtype) {
  std::vector<Value> candidates = filter(pool, fits);
  if (!candidates.empty()) return random.one_in(3) ? random.of(candidates) : candidates.back();
  Value x = leaf({dtype, shape(random.of({0, 1, 2, 2, 3, 3, 4}))},
                 random.of({Content::Whole, Content::Whole, Content::Any}));
  return fits(x) ? x : leaf({dtype, shape(random.of({1, 2, 3}))}, Content::Whole);
}

Value Draft::operand(const Type& type, const std::function<bool(const Value&)>& fits) {
  auto candidates = filter(pool, [&](const Value& x) { return x.type() == type && fits(x); });
  if (!candidates.empty() && random.one_in(2)) return random.of(candidates);
  if (type.dtype != DType::String && random.one_in(4))
    return number(random.of({0, 1, 1, 2, -1}), type);
  std::vector<int> axes = interval(0, static_cast<int>(type.shape.size()));
  if (random.one_in(2)) axes = filter(axes, [&](int) { return random.one_in(2); });
  Value x = leaf({type.dtype, pick(type.shape, axes)}, random.of({Content::Whole, Content::Any}));
  if (!fits(x)) x = leaf(x.type(), Content::Whole);
  return view(x, type.shape, pick(axes_of(type.shape), axes));
}

Value Draft::add(Node node, double bound, double error) {
  verify(graph, node);
  return {graph.add(std::move(node)), bound, error};
}

Value Draft::map(ScalarOp op, const std::vector<Value>& inputs, std::optional<DType> dtype) {
  Type type{dtype.value_or(is_comparison(op) ? DType::Bool : inputs.back().dtype()),
            inputs[0].shape()};
  if (op == Cast && type == inputs[0].type()) return inputs[0];
  return bound_map(
      op,
      add({.op = Op::Map, .type = type, .inputs = braze::map(inputs, &Value::id), .scalar = op}),
      inputs);
}

Value Draft::view(Value x, const Shape& shape, Index index) {
  return add(
      {.op = Op::View, .type = {x.dtype(), shape}, .inputs = {x.id()}, .index = std::move(index)},
      x.bound, x.error);
}

Value Draft::iota(const Shape& shape, sym::Expr value) {
  return add({.op = Op::Iota, .type = {DType::I64, shape}, .index = {std::move(value)}});
}

Value Draft::permute(Value x, const std::vector<int>& order) {
  Shape shape = pick(x.shape(), order);
  return view(x, shape, pick(axes_of(shape), inverse(order)));
}

Value Draft::reshape(Value x, const Shape& shape) {
  return view(x, shape, unflatten(flatten(axes_of(shape), shape), x.shape()));
}

Value Draft::concat(const std::vector<Value>& pieces, int axis) {
  Node node{.op = Op::Assemble, .type = pieces[0].type(), .inputs = braze::map(pieces, &Value::id)};
  Index corner(pieces[0].rank());
  double bound = 0;
  double error = 0;
  for (const Value& piece : pieces) {
    node.index = join(node.index, corner);
    corner[axis] += piece.dim(axis);
    bound = std::max(bound, piece.bound);
    error = std::max(error, piece.error);
  }
  node.type.shape[axis] = corner[axis];
  return add(std::move(node), bound, error);
}

Value Draft::reduce(ScalarOp combiner, Value x, int axes) {
  Type type{x.dtype(), part(x.shape(), 0, x.rank() - axes)};
  Dim length = product(part(x.shape(), x.rank() - axes));
  Value result =
      add({.op = Op::Reduce, .type = type, .inputs = {x.id()}, .scalar = combiner, .number = axes},
          x.bound, x.error);
  if (combiner != Add) return proves_lt(0, length) ? result : Value{result, HUGE_VAL, x.error};
  auto count = static_cast<double>(largest(length) + 1);
  return rounded({result, count * x.bound, count * x.error}, 2);
}

Value Draft::contract(Value a, Value b, int axes) {
  Type type{a.dtype(), part(a.shape(), 0, a.rank() - axes)};
  Value result =
      add({.op = Op::Contract, .type = type, .inputs = {a.id(), b.id()}, .number = axes});
  if (!is_float(type.dtype)) return result;
  Value term = bound_map(Mul, result, {a, b});
  auto count = static_cast<double>(largest(product(part(a.shape(), a.rank() - axes))) + 1);
  return rounded({result, count * term.bound, count * term.error}, 2);
}

}  // namespace braze::test
