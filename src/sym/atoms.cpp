// The atoms, each built only after the rules that could avoid it have been tried.
#include <algorithm>
#include <iterator>
#include <numeric>

#include "base/hash.h"
#include "sym/expr.h"
#include "sym/interval.h"

namespace braze::sym {
namespace {

using Kind = Atom::Kind;

Expr make_atom(Kind kind, int id, const Expr& a, const Expr& b, Interval range) {
  if (range.lo == range.hi && !is_unbounded(range.lo)) return range.lo;
  uint64_t hash = mix(0, kind, id, a.hash(), b.hash(), range.lo, range.hi);
  bool indexed = kind == Kind::Index || has_index(a) || has_index(b);
  return Expr(std::make_shared<const Atom>(Atom{kind, id, a, b, range, hash, indexed}));
}

Interval quotient_range(Interval x, Interval d) {
  if (d.lo < 0) return {};
  auto over = [](int64_t end, int64_t by) {
    return is_unbounded(end) ? end : floor_div(end, std::max<int64_t>(by, 1));
  };
  return {over(x.lo, x.lo < 0 ? d.lo : d.hi), over(x.hi, x.hi < 0 ? d.hi : d.lo)};
}

/// `term / by`, if that is exact.
std::optional<Expr> divide_term(const Term& term, const Term& by) {
  auto before = [](const AtomPtr& a, const AtomPtr& b) { return compare(*a, *b) < 0; };
  if (by.coefficient != -1 && term.coefficient % by.coefficient != 0) return {};
  if (!std::ranges::includes(term.factors, by.factors, before)) return {};
  Term rest{floor_div(term.coefficient, by.coefficient), {}};
  std::ranges::set_difference(term.factors, by.factors, std::back_inserter(rest.factors), before);
  return rest.factors.empty() ? Expr(rest.coefficient) : Expr(0, {rest});
}

/// Long division: `x` is `whole * d + rest`.
struct Division {
  Expr whole, rest;

  Division(const Expr& x, const Expr& d) : rest(x) {
    Term lead = d.is_constant() ? Term{d.offset(), {}} : d.terms()[0];
    // Each step leaves the terms before `i` alone, as it only brings in lower ones.
    for (size_t i = 0; i < rest.terms().size();) {
      if (auto step = divide_term(rest.terms()[i], lead)) {
        whole += *step;
        rest = rest - *step * d;
      } else {
        ++i;
      }
    }
    if (d.is_constant()) {
      Expr step = floor_div(rest.offset(), d.offset());
      whole += step;
      rest = rest - step * d;
    }
  }
};

bool proves_below(const Expr& x, const Expr& limit) {
  return proves_le(0, x) && proves_lt(x, limit);
}

/// `x / d` where no term of `x` is a multiple of `d`.
Expr divide_rest(const Expr& x, const Expr& d) {
  if (x == 0 || proves_below(x, d)) return 0;
  if (proves_below(x + d, d)) return -1;
  // (y / e + c) / d = (y + c e) / (e d)
  const Atom* inner = (x - x.offset()).atom();
  if (inner && inner->kind == Kind::Div && inner->b.range().lo >= 0 && d.range().lo >= 0) {
    return (inner->a + inner->b * x.offset()) / (inner->b * d);
  }
  // (g y + r) / (g e) = y / e, where 0 <= r < g
  if (d.is_constant()) {
    for (const Term& term : x.terms()) {
      int64_t g = std::gcd(term.coefficient % d.offset(), d.offset());
      if (g == 1) continue;
      Division by_factor(x, g);
      if (proves_below(by_factor.rest, g)) return by_factor.whole / (d.offset() / g);
    }
  }
  return make_atom(Kind::Div, 0, x, d, quotient_range(x.range(), d.range()));
}

/// A minimum or maximum that neither operand is known to win.
Expr extreme(Kind kind, const Expr& a, const Expr& b) {
  auto better = [&](int64_t x, int64_t y) {
    return kind == Kind::Min ? std::min(x, y) : std::max(x, y);
  };
  Interval range{better(a.range().lo, b.range().lo), better(a.range().hi, b.range().hi)};
  return a.hash() < b.hash() ? make_atom(kind, 0, a, b, range) : make_atom(kind, 0, b, a, range);
}

}  // namespace

int64_t floor_div(int64_t a, int64_t b) {
  if (b == 0) return 0;
  if (b == -1) return static_cast<int64_t>(-static_cast<uint64_t>(a));
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

Expr symbol(int id, Interval range) { return make_atom(Kind::Symbol, id, 0, 0, range); }

Expr index(int id, const Expr& extent) {
  // An empty axis keeps its variable, so that what is indexed by it still depends on it.
  int64_t most = extent.range().hi;
  return make_atom(Kind::Index, id, extent, 0,
                   {0, extent == 1          ? 0
                       : is_unbounded(most) ? most
                                            : std::max<int64_t>(most - 1, 1)});
}

Expr operator/(const Expr& a, const Expr& b) {
  if (b == 1) return a;
  if (b == 0) return 0;
  if (a.is_constant() && b.is_constant()) return floor_div(a.offset(), b.offset());
  if (b.range().hi < 0 && b != INT64_MIN) return -a / -b;
  Division division(a, b);
  return division.whole + divide_rest(division.rest, b);
}

Expr operator%(const Expr& a, const Expr& b) { return a - a / b * b; }

Expr min(const Expr& a, const Expr& b) {
  return proves_le(a, b) ? a : proves_le(b, a) ? b : extreme(Kind::Min, a, b);
}

Expr max(const Expr& a, const Expr& b) {
  return proves_le(b, a) ? a : proves_le(a, b) ? b : extreme(Kind::Max, a, b);
}

}  // namespace braze::sym
