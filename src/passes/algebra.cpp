#include "passes/algebra.h"

#include <cmath>

#include "graph/fold.h"
#include "graph/primitives.h"

namespace braze {
namespace {

using enum ScalarOp;

Pattern operator-(Pattern a) { return {Neg, {a}}; }
Pattern operator~(Pattern a) { return {Not, {a}}; }
Pattern operator+(Pattern a, Pattern b) { return {Add, {a, b}}; }
Pattern operator-(Pattern a, Pattern b) { return {Sub, {a, b}}; }
Pattern operator*(Pattern a, Pattern b) { return {Mul, {a, b}}; }
Pattern operator/(Pattern a, Pattern b) { return {Div, {a, b}}; }
Pattern operator&(Pattern a, Pattern b) { return {And, {a, b}}; }
Pattern operator|(Pattern a, Pattern b) { return {Or, {a, b}}; }
Pattern abs(Pattern a) { return {Abs, {a}}; }
Pattern pow(Pattern a, Pattern b) { return {Pow, {a, b}}; }
Pattern min(Pattern a, Pattern b) { return {Min, {a, b}}; }
Pattern max(Pattern a, Pattern b) { return {Max, {a, b}}; }
Pattern select(Pattern p, Pattern a, Pattern b) { return {Select, {p, a, b}}; }

/// The square root as `pow` has it: that of -0 is 0, and that of -inf is inf.
Pattern root(Pattern a) {
  return select({Equal, {a, -INFINITY}}, INFINITY, abs(Pattern(Sqrt, {a})));
}

const Pattern x = Pattern::variable(0);
const Pattern y = Pattern::variable(1);
const Pattern p = Pattern::variable(2);

bool always(const Bindings&) { return true; }
bool on_bools(const Bindings& found) { return found[0].dtype() == DType::Bool; }
bool on_numbers(const Bindings& found) { return !on_bools(found); }
bool on_integers(const Bindings& found) { return is_integer(found[0].dtype()); }
bool on_floats(const Bindings& found) { return is_float(found[0].dtype()); }

bool y_has_reciprocal(const Bindings& found) {
  std::optional<Scalar> divisor = uniform_value(found[1]);
  return on_floats(found) && divisor && std::abs(divisor->to_real()) >= 0x1p-126 &&
         std::abs(divisor->to_real()) <= 0x1p126;
}

bool y_is_power_of_two(const Bindings& found) {
  int exponent = 0;
  return y_has_reciprocal(found) &&
         std::abs(std::frexp(uniform_value(found[1])->to_real(), &exponent)) == 0.5;
}

// clang-format off
const Rule kExactRules[] = {
    // name                 before             after            when
    {"add-negative-zero",   x + -0.0,          x,               always},
    {"subtract-zero",       x - 0,             x,               always},
    {"add-negation",        x + -y,            x - y,           always},
    {"subtract-negation",   x - -y,            x + y,           always},
    {"times-zero",          x * 0,             0,               on_integers},
    {"times-one",           x * 1,             x,               always},
    {"over-one",            x / 1,             x,               always},
    {"over-power-of-two",   x / y,             x * (1 / y),     y_is_power_of_two},
    {"double-negation",     -(-x),             x,               always},
    {"abs-of-abs",          abs(abs(x)),       abs(x),          always},
    {"abs-of-negation",     abs(-x),           abs(x),          on_floats},
    {"power-zero",          pow(x, 0),         1,               always},
    {"power-one",           pow(x, 1),         x,               always},
    {"power-two",           pow(x, 2),         x * x,           always},
    {"power-minus-one",     pow(x, -1),        1 / x,           always},
    {"power-half",          pow(x, 0.5),       root(x),         always},
    {"no-upper-limit",      min(x, INFINITY),  x,               always},
    {"no-lower-limit",      max(x, -INFINITY), x,               on_numbers},
    {"double-inversion",    ~~x,               x,               always},
    {"and-true",            x & 1,             x,               on_bools},
    {"and-zero",            x & 0,             0,               always},
    {"or-true",             x | 1,             1,               on_bools},
    {"or-zero",             x | 0,             x,               always},
    {"select-on-inversion", select(~p, x, y),  select(p, y, x), always},
};

const Rule kRoundingRules[] = {
    {"over-constant",       x / y,             x * (1 / y),     y_has_reciprocal},
    {"power-three",         pow(x, 3),         x * x * x,       always},
};
// clang-format on

/// Whether casts from `to` give what they would from `from`. A float saturates where an integer
/// wraps, so no float can stand in for an integer.
bool stands_in(DType from, DType to) {
  if (from == DType::Bool) return true;
  if (is_float(from)) return is_float(to) && size_of(to) > size_of(from);
  return is_integer(to) && size_of(to) > size_of(from) && (is_signed(to) || !is_signed(from));
}

}  // namespace

std::span<const Rule> exact_rules() { return kExactRules; }
std::span<const Rule> rounding_rules() { return kRoundingRules; }

Tensor apply_first(std::span<const Rule> rules, Tensor tensor) {
  for (const Rule& rule : rules) {
    Bindings found;
    if (match(rule.before, tensor, found) && rule.when(found)) return build(rule.after, found);
  }
  return {};
}

Tensor merge_casts(Tensor outer) {
  if (outer->scalar != Cast || outer.input(0)->scalar != Cast) return {};
  Tensor source = outer.input(0).input(0);
  if (!stands_in(source.dtype(), outer.input(0).dtype())) return {};
  return prim::cast(source, outer.dtype());
}

}  // namespace braze
