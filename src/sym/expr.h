// Integer expressions, for sizes and indices alike.
//
// An expression is a polynomial in canonical form over atoms: variables, quotients, minima and
// maxima. There is no atom for a remainder. `x % d` is `x - x / d * d`, so an index that was split
// into axes rejoins by plain cancellation.
#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/print.h"

namespace braze::sym {

/// Both ends are included. The ends of int64 stand for no bound.
struct Interval {
  int64_t lo = INT64_MIN;
  int64_t hi = INT64_MAX;
  bool operator==(const Interval&) const = default;
};

/// The range of a tensor's size along one axis.
inline constexpr Interval kSizes{0, int64_t{1} << 48};

struct Atom;
using AtomPtr = std::shared_ptr<const Atom>;

/// A coefficient times a sorted product of one or more atoms.
struct Term {
  int64_t coefficient;
  std::vector<AtomPtr> factors;
};

class Expr {
 public:
  Expr() = default;
  template <std::integral T>
  Expr(T value) : offset_(static_cast<int64_t>(value)) {}  // NOLINT(google-explicit-constructor)
  explicit Expr(AtomPtr atom);

  /// The sum of `offset` and `terms`, which may come in any order.
  Expr(int64_t offset, std::vector<Term> terms);

  int64_t offset() const { return offset_; }
  std::span<const Term> terms() const;

  bool is_constant() const { return !sum_; }
  std::optional<int64_t> constant() const;

  /// The atom that is all of this expression, or null.
  const Atom* atom() const;

  Interval range() const;
  uint64_t hash() const;

  /// Equal in form, and so in value. Expressions that differ in form may still be equal in value.
  friend bool operator==(const Expr& a, const Expr& b);
  friend Expr operator+(const Expr& a, const Expr& b);

 private:
  struct Sum;
  int64_t offset_ = 0;
  std::shared_ptr<const Sum> sum_;
};

struct Atom {
  enum class Kind : uint8_t {
    Symbol,  ///< A number that is fixed while a kernel runs, such as a batch size.
    Index,   ///< A position from 0 up to `a`.
    Div,
    Min,
    Max,
  };

  Kind kind;
  int id = 0;  ///< Of a symbol or an index.
  Expr a, b;
  Interval range;
  uint64_t hash = 0;
  bool has_index = false;

  bool is_variable() const { return kind == Kind::Symbol || kind == Kind::Index; }
};

using Exprs = std::vector<Expr>;

Expr symbol(int id, Interval range = kSizes);

/// A position below `extent`. Where `extent` is 1 this is the constant 0.
Expr index(int id, const Expr& extent);

Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator-(const Expr& a);
Expr operator*(const Expr& a, const Expr& b);

/// Rounds down. Dividing by 0 gives an unspecified value, and never traps.
Expr operator/(const Expr& a, const Expr& b);
Expr operator%(const Expr& a, const Expr& b);

Expr min(const Expr& a, const Expr& b);
Expr max(const Expr& a, const Expr& b);

inline Expr& operator+=(Expr& a, const Expr& b) { return a = a + b; }
inline Expr& operator*=(Expr& a, const Expr& b) { return a = a * b; }
inline Expr ceil_div(const Expr& a, const Expr& b) { return (a + b - 1) / b; }
inline Expr clamp(const Expr& x, const Expr& lo, const Expr& hi) { return min(max(x, lo), hi); }

/// True only if `a <= b` for all values of the variables. False means that it is not known.
bool proves_le(const Expr& a, const Expr& b);
bool proves_lt(const Expr& a, const Expr& b);

/// Rebuilds `x` with each atom that `replace` has a value for replaced, all at once.
Expr rewrite(const Expr& x, const std::function<std::optional<Expr>(const Atom&)>& replace);

/// Replaces each index `i` by `values[i]`, all at once.
Expr substitute(const Expr& x, const Exprs& values);
Exprs substitute(const Exprs& xs, const Exprs& values);

/// Replaces one variable.
Expr replace(const Expr& x, const Expr& variable, const Expr& value);

/// Calls `visit` on each atom, at any depth, except in the extents of indices.
void for_each_atom(const Expr& x, const std::function<void(const AtomPtr&)>& visit);

bool depends_on(const Expr& x, const Expr& variable);
bool has_index(const Expr& x);

/// How much `x` grows for each step of `variable`, if that is the same at every step.
std::optional<Expr> slope(const Expr& x, const Expr& variable);

/// The value, given those of the symbols and the indices by their ids.
int64_t evaluate(const Expr& x, std::span<const int64_t> symbols,
                 std::span<const int64_t> indices = {});

/// The value at typical sizes, for cost models.
int64_t estimate(const Expr& x);

int64_t floor_div(int64_t a, int64_t b);

/// A total order of atoms, and of products of them with the longest first.
std::strong_ordering compare(const Atom& a, const Atom& b);
std::strong_ordering compare(const std::vector<AtomPtr>& a, const std::vector<AtomPtr>& b);

std::string to_string(const Expr& x);

}  // namespace braze::sym

BRAZE_PRINTABLE(braze::sym::Expr);
