#include "onnx/node.h"

#include "graph/fold.h"
#include "onnx/halves.h"
#include "onnx/operators.h"
#include "onnx/scope.h"

namespace braze::onnx {
namespace {

const Attribute* find_attribute(const Node& n, std::string_view name) {
  const auto& attributes = n.definition().attributes;
  auto found = std::ranges::find(attributes, name, &Attribute::name);
  return found == attributes.end() ? nullptr : n.scope().resolve(*found);
}

template <class T>
T only(const std::vector<T>& elements, int input) {
  require(elements.size() == 1, "input {} must have one element, not {}", input, elements.size());
  return elements[0];
}

template <class T>
std::vector<T> elements_of(const Array& array, T (Scalar::*convert)() const) {
  require(is_integer(array.dtype()) || is_float(array.dtype()) || array.dtype() == DType::Bool,
          "expected numbers, not {}", array.dtype());
  return map(interval(0, static_cast<int>(array.size())),
             [&](int i) { return (Scalar::at(array, i).*convert)(); });
}

/// The dtype of the first floating-point input.
std::optional<DType> leading_float(const Traceds& inputs) {
  for (const Traced& input : inputs) {
    if (input.form == Form::Tensor && is_float(input.parts[0].dtype()))
      return input.parts[0].dtype();
  }
  return {};
}

}  // namespace

Traceds Operator::apply(const Node& node) const {
  auto listed = Cases{[](const Traced& value) { return Traceds{value}; },
                      [](const Tensors& all) { return Traceds(all.begin(), all.end()); },
                      [](Traceds all) { return all; }};
  Traceds results = std::visit([&](auto f) { return listed(f(node)); }, formula);
  std::optional<DType> narrow = leading_float(node.values());
  if (halves == kKeepsHalves || !narrow || !is_half(*narrow)) return results;
  for (Traced& result : results) {
    for (Tensor& x : result.parts) x = x.dtype() == DType::F32 ? narrowed(x, *narrow) : x;
  }
  return results;
}

Graph& Node::graph() const { return scope_.region().graph; }

const Traced& Node::value(int i) const {
  require(i < input_count(), "input {} is missing", i);
  return inputs_[i];
}

Tensor Node::input(int i) const {
  require(has_input(i), "input {} is missing", i);
  require(inputs_[i].form == Form::Tensor, "input {} is not a tensor", i);
  return widens_ ? widened(inputs_[i].parts[0]) : inputs_[i].parts[0];
}

Tensors Node::inputs() const {
  return map(interval(0, input_count()), [&](int i) { return input(i); });
}

Tensors Node::as(std::string_view name, const Tensors& inputs) const {
  Node other(scope_, def_, Traceds(inputs.begin(), inputs.end()), INT64_MAX, false);
  Traceds results = find_operator(name, other.opset())->apply(other);
  return map(results, [](const Traced& x) { return x.parts.empty() ? Tensor() : x.parts[0]; });
}

sym::Exprs Node::integers(int i, sym::Interval range) const {
  Tensor x = input(i);
  require(is_integer(x.dtype()) || x.dtype() == DType::Bool, "input {} must hold integers, not {}",
          i, x.dtype());
  if (auto known = known_elements(x); known && range == sym::Interval()) return *known;
  int64_t count = fixed(x.size());
  require(count <= kMostFolded, "input {} has {} elements, over the limit of {}", i, count,
          kMostFolded);
  Tensor list = reshape(cast(x, DType::I64), {count});
  return map(interval(0, static_cast<int>(count)),
             [&](int k) { return prim::bind(at(list, 0, k), range); });
}

sym::Expr Node::integer(int i, sym::Interval range) const { return only(integers(i, range), i); }

Array Node::constant(int i) const {
  return scope_.frame().context.inputs.settle(scope_.region(), input(i));
}

Extents Node::constant_integers(int i) const {
  if (auto known = known_elements(input(i))) {
    return map(*known, [&](const Dim& size) { return fixed(size); });
  }
  return elements_of(constant(i), &Scalar::to_integer);
}

int64_t Node::constant_integer(int i) const { return only(constant_integers(i), i); }

std::vector<double> Node::constant_reals(int i) const {
  return elements_of(constant(i), &Scalar::to_real);
}

int64_t Node::fixed(const Dim& size) const {
  return scope_.frame().context.inputs.settle(scope_.region(), size);
}

bool Node::has(std::string_view attribute) const { return find_attribute(*this, attribute); }

template <class T>
const T& Node::attr(std::string_view name) const {
  const Attribute* attribute = find_attribute(*this, name);
  require(attribute != nullptr, "the attribute \"{}\" is missing", name);
  const T* held = std::get_if<T>(&attribute->value);
  require(held != nullptr, "the attribute \"{}\" has the wrong type", name);
  return *held;
}

template const int64_t& Node::attr(std::string_view) const;
template const float& Node::attr(std::string_view) const;
template const std::string& Node::attr(std::string_view) const;
template const Array& Node::attr(std::string_view) const;
template const std::vector<int64_t>& Node::attr(std::string_view) const;
template const std::vector<float>& Node::attr(std::string_view) const;
template const std::vector<std::string>& Node::attr(std::string_view) const;
template const DeclaredType& Node::attr(std::string_view) const;

int64_t Node::int_attr(std::string_view name, int64_t fallback) const {
  return has(name) ? attr<int64_t>(name) : fallback;
}

bool Node::flag(std::string_view name, bool fallback) const {
  return int_attr(name, fallback) != 0;
}

float Node::float_attr(std::string_view name, float fallback) const {
  return has(name) ? attr<float>(name) : fallback;
}

std::string Node::string_attr(std::string_view name, std::string_view fallback) const {
  return has(name) ? attr<std::string>(name) : std::string(fallback);
}

Extents Node::ints_attr(std::string_view name, const Extents& fallback) const {
  return has(name) ? attr<Extents>(name) : fallback;
}

std::vector<float> Node::floats_attr(std::string_view name,
                                     const std::vector<float>& fallback) const {
  return has(name) ? attr<std::vector<float>>(name) : fallback;
}

std::vector<std::string> Node::strings_attr(std::string_view name,
                                            const std::vector<std::string>& fallback) const {
  return has(name) ? attr<std::vector<std::string>>(name) : fallback;
}

DType Node::dtype_attr(std::string_view name, DType fallback) const {
  return has(name) ? to_dtype(int_attr(name)) : fallback;
}

const GraphDef& Node::subgraph(std::string_view name) const {
  return *attr<std::shared_ptr<const GraphDef>>(name);
}

int Node::choice(std::string_view name, std::initializer_list<std::string_view> choices) const {
  std::string given = string_attr(name, *choices.begin());
  const auto* found = std::ranges::find(choices, given);
  require(found != choices.end(), "the attribute \"{}\" is \"{}\", and must be one of {}", name,
          given, std::vector(choices));
  return static_cast<int>(found - choices.begin());
}

int Node::axis(Tensor x, int64_t fallback) const {
  return normalize_axis(int_attr("axis", fallback), x.rank());
}

}  // namespace braze::onnx
