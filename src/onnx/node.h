// What an operator's formula sees of its node, and the table row that holds the formula.
#pragma once

#include "base/error.h"
#include "base/ranges.h"
#include "onnx/model.h"
#include "onnx/traced.h"
#include "ops/ops.h"

namespace braze::onnx {

using namespace ops;  // NOLINT(google-build-using-namespace): formulas are written in these.

class Scope;

/// An accessor throws `Error` if what it asks for is missing or of another kind.
class Node {
 public:
  Node(Scope& scope, const NodeDef& definition, Traceds inputs, int64_t opset, bool widens)
      : scope_(scope),
        def_(definition),
        inputs_(std::move(inputs)),
        opset_(opset),
        widens_(widens) {}

  Scope& scope() const { return scope_; }
  Graph& graph() const;
  const NodeDef& definition() const { return def_; }

  /// The model's version of this node's domain.
  int64_t opset() const { return opset_; }

  int input_count() const { return static_cast<int>(inputs_.size()); }
  int output_count() const { return static_cast<int>(def_.outputs.size()); }
  bool has_input(int i) const { return i < input_count() && inputs_[i].form != Form::None; }
  bool wants_output(int i) const { return i < output_count() && !def_.outputs[i].empty(); }

  /// A tensor input. One of f16 or bf16 comes as f32, unless the row says `kKeepsHalves`.
  Tensor input(int i) const;
  Tensor operator[](int i) const { return input(i); }
  Tensor optional_input(int i) const { return has_input(i) ? input(i) : Tensor(); }
  Tensors inputs() const;

  /// An input of any form, as it is.
  const Traced& value(int i) const;
  const Traceds& values() const { return inputs_; }

  /// The elements of an integer input. Those that only a run knows become new symbols, and a value
  /// outside `range` is then an error. Prefer these to the constants below.
  sym::Exprs integers(int i, sym::Interval range = {}) const;
  sym::Expr integer(int i, sym::Interval range = {}) const;

  /// The elements of an input that decides a rank or an axis. If they depend on the model's inputs,
  /// the graph is specialised to the example's, and other values compile it again.
  Array constant(int i) const;
  Extents constant_integers(int i) const;
  int64_t constant_integer(int i) const;
  std::vector<double> constant_reals(int i) const;

  /// A size as a number, specialising in the same way.
  int64_t fixed(const Dim& size) const;

  /// The results of the newest operator `name` on other inputs, under this node's attributes.
  Tensors as(std::string_view name, const Tensors& inputs) const;

  bool has(std::string_view attribute) const;

  /// `T` is one of the alternatives of `Attribute::value`.
  template <class T>
  const T& attr(std::string_view name) const;

  int64_t int_attr(std::string_view name) const { return attr<int64_t>(name); }
  int64_t int_attr(std::string_view name, int64_t fallback) const;
  bool flag(std::string_view name, bool fallback = false) const;
  float float_attr(std::string_view name, float fallback) const;
  std::string string_attr(std::string_view name, std::string_view fallback) const;
  Extents ints_attr(std::string_view name, const Extents& fallback = {}) const;
  std::vector<float> floats_attr(std::string_view name,
                                 const std::vector<float>& fallback = {}) const;
  std::vector<std::string> strings_attr(std::string_view name,
                                        const std::vector<std::string>& fallback = {}) const;
  DType dtype_attr(std::string_view name, DType fallback) const;
  const GraphDef& subgraph(std::string_view name) const;

  /// The position of a string attribute among `choices`, of which the first is the default.
  int choice(std::string_view name, std::initializer_list<std::string_view> choices) const;

  /// The attribute "axis", as an axis of `x` that is not negative.
  int axis(Tensor x, int64_t fallback) const;

 private:
  Scope& scope_;
  const NodeDef& def_;
  Traceds inputs_;
  int64_t opset_;
  bool widens_;
};

/// Arithmetic takes no f16 or bf16, so by default such inputs are widened to f32, and if the first
/// floating-point input was widened then every f32 result is narrowed to its dtype.
enum Halves : uint8_t { kWidensHalves, kKeepsHalves };

/// One meaning of an operator. It holds from opset `since` until a later row of the same name.
/// The formula may return more results than the node has outputs.
struct Operator {
  template <class Result>
  using Formula = Result (*)(const Node&);

  constexpr Operator(std::string_view name, int since, Formula<Tensor> f, Halves halves = {})
      : name(name), since(since), formula(f), halves(halves) {}
  constexpr Operator(std::string_view name, int since, Formula<Tensors> f, Halves halves = {})
      : name(name), since(since), formula(f), halves(halves) {}
  constexpr Operator(std::string_view name, int since, Formula<Traced> f, Halves halves = {})
      : name(name), since(since), formula(f), halves(halves) {}
  constexpr Operator(std::string_view name, int since, Formula<Traceds> f, Halves halves = {})
      : name(name), since(since), formula(f), halves(halves) {}

  Traceds apply(const Node& node) const;

  std::string_view name;  ///< After its domain and a dot, unless that is the standard one.
  int since;
  std::variant<Formula<Tensor>, Formula<Tensors>, Formula<Traced>, Formula<Traceds>> formula;
  Halves halves;
};

/// Each file in `operators/` defines one table, and `operators.cpp` lists them.
using Operators = std::span<const Operator>;

}  // namespace braze::onnx
