// Formulas over Map nodes, which can be found in a graph and built in one.
#pragma once

#include <array>

#include "graph/graph.h"

namespace braze {

struct Pattern {
  enum class Kind : uint8_t { Variable, Number, Map };

  /// A tensor that is `number` everywhere, to the bit. In an integer dtype the number saturates.
  Pattern(double number) : number(number) {}  // NOLINT(google-explicit-constructor)
  Pattern(ScalarOp op, std::vector<Pattern> operands)
      : kind(Kind::Map), op(op), operands(std::move(operands)) {}
  static Pattern variable(int slot);

  Kind kind = Kind::Number;
  double number = 0;
  int slot = 0;
  ScalarOp op{};
  std::vector<Pattern> operands;
};

/// What each variable stands for.
using Bindings = std::array<Tensor, 3>;

/// Whether `x` has the form of `pattern`, with commutative operands in either order.
bool match(const Pattern& pattern, Tensor x, Bindings& bindings);

/// `pattern` as a tensor. Its numbers get the type of the first variable.
Tensor build(const Pattern& pattern, const Bindings& bindings);

}  // namespace braze
