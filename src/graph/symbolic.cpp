#include "graph/symbolic.h"

#include <algorithm>
#include <cmath>

#include "base/scalar.h"

namespace braze {
namespace {

using sym::Expr;

constexpr double kLargestProductOfSizes = 0x1p36;
constexpr double kLargestValue = 0x1p61;

double magnitude(sym::Interval range) {
  return std::max(-static_cast<double>(range.lo), static_cast<double>(range.hi));
}

/// A bound on the absolute value of `x`.
double magnitude(const Expr& x) {
  double sum = magnitude({x.offset(), x.offset()});
  for (const sym::Term& term : x.terms()) {
    double sizes = 1;
    double others = 1;
    for (const sym::AtomPtr& atom : term.factors) {
      double most = magnitude(atom->range);
      if (!atom->is_variable())
        most = std::min(most, std::max(magnitude(atom->a), magnitude(atom->b)));
      if (atom->is_variable() && most <= magnitude(sym::kSizes)) {
        sizes *= most;
      } else {
        others *= most;
      }
    }
    double product =
        others * (term.factors.size() <= 3 ? std::min(sizes, kLargestProductOfSizes) : sizes);
    sum += magnitude({term.coefficient, term.coefficient}) * product;
  }
  return sum;
}

/// Whether `a + slack <= b`.
std::optional<Expr> is_below(const Expr& a, const Expr& b, int slack) {
  if (a.range().hi < b.range().lo) return 1;
  if (b.range().hi < a.range().lo) return 0;
  if (std::max(magnitude(a), magnitude(b)) > kLargestValue) return {};
  return clamp(b - a - slack + 1, 0, 1);
}

std::optional<Expr> is_equal(const Expr& a, const Expr& b) {
  if (a == b) return 1;
  auto below = is_below(a, b, 0);
  auto above = is_below(b, a, 0);
  if (!below || !above) return {};
  return min(*below, *above);
}

std::optional<Expr> negation(const std::optional<Expr>& x) {
  return x ? std::optional(1 - *x) : std::nullopt;
}

/// Rounds toward zero, and gives 0 where `b` is 0, for which `sym` promises nothing.
std::optional<Expr> quotient(const Expr& a, const Expr& b) {
  if (std::max(magnitude(a), magnitude(b)) > kLargestValue) return {};
  if (proves_lt(b, 0)) return quotient(-a, -b);
  if (!proves_le(0, b)) return {};
  return (max(a, 0) / max(b, 1) - max(-a, 0) / max(b, 1)) * min(b, 1);
}

std::optional<Expr> formula(ScalarOp op, bool is_bool, const Expr& a, const Expr& b,
                            const Expr& c) {
  using enum ScalarOp;
  auto if_bool = [&](const std::optional<Expr>& x) { return is_bool ? x : std::nullopt; };
  switch (op) {
    case Neg: return -a;
    case Abs: return proves_lt(a, 0) ? -a : max(max(a, -a), 0);
    case Not: return is_bool ? 1 - a : -1 - a;
    case Add: return a + b;
    case Sub: return a - b;
    case Mul: return a * b;
    case Fma: return a * b + c;
    case Div: return quotient(a, b);
    case Rem: {
      auto whole = quotient(a, b);
      if (!whole) return {};
      return proves_le(0, b) ? a * min(b, 1) - *whole * b : a - *whole * b;
    }
    case Min: return min(a, b);
    case Max: return max(a, b);
    case And: return if_bool(min(a, b));
    case Or: return if_bool(max(a, b));
    case Xor: return if_bool(negation(is_equal(a, b)));
    case Less: return is_below(a, b, 1);
    case LessEqual: return is_below(a, b, 0);
    case Equal: return is_equal(a, b);
    case Select: return c + a * (b - c);
    case Cast: return is_bool ? negation(is_equal(a, 0)) : a;
    default: return {};
  }
}

}  // namespace

std::optional<Expr> apply(ScalarOp op, DType result, const sym::Exprs& operands) {
  if (!std::ranges::all_of(operands, never_wraps)) return {};
  const Expr& second = operands[operands.size() > 1 ? 1 : 0];
  auto x = formula(op, result == DType::Bool, operands.front(), second, operands.back());
  return x && is_short(*x) && never_wraps(*x) ? x : std::nullopt;
}

bool never_wraps(const Expr& x) { return x.is_constant() || magnitude(x) <= kLargestValue; }

bool fits(const Expr& x, DType dtype) {
  if (dtype == DType::I64 || (dtype == DType::Bool && !x.is_constant())) return true;
  int64_t highest =
      dtype == DType::U64 ? INT64_MAX : Scalar::identity(ScalarOp::Min, dtype).to_integer();
  return proves_le(Scalar::identity(ScalarOp::Max, dtype).to_integer(), x) && proves_le(x, highest);
}

bool is_short(const Expr& x) {
  constexpr int kMostAtoms = 200;
  int atoms = 0;
  for_each_atom(x, [&](const sym::AtomPtr&) { ++atoms; });
  return atoms <= kMostAtoms;
}

}  // namespace braze
