// Inequalities, proved by replacing one atom after another with its worst case.
#include <algorithm>

#include "sym/expr.h"

namespace braze::sym {
namespace {

using Kind = Atom::Kind;

int depth(const Atom& atom) {
  if (atom.kind == Kind::Symbol) return 0;
  int deepest = 0;
  for (const Expr* operand : {&atom.a, &atom.b}) {
    for (const Term& term : operand->terms()) {
      for (const AtomPtr& factor : term.factors) deepest = std::max(deepest, depth(*factor));
    }
  }
  return deepest + 1;
}

/// An atom that no other atom of `x` contains, or null if there are only symbols.
AtomPtr outermost(const Expr& x) {
  AtomPtr best;
  int best_depth = 0;
  for (const Term& term : x.terms()) {
    for (const AtomPtr& factor : term.factors) {
      if (int d = depth(*factor); d > best_depth) std::tie(best, best_depth) = std::tie(factor, d);
    }
  }
  return best;
}

/// What multiplies one power of `atom` in `x`.
Expr cofactor(const Expr& x, const Atom& atom) {
  Expr sum;
  for (Term term : x.terms()) {
    auto found = std::ranges::find_if(term.factors,
                                      [&](const AtomPtr& f) { return compare(*f, atom) == 0; });
    if (found == term.factors.end()) continue;
    term.factors.erase(found);
    sum += term.factors.empty() ? Expr(term.coefficient) : Expr(0, {term});
  }
  return sum;
}

/// Whether arithmetic on `x` is far from wrapping around.
bool is_tame(const Expr& x) {
  auto small = [](int64_t n) { return n > -(int64_t{1} << 56) && n < int64_t{1} << 56; };
  return small(x.offset()) &&
         std::ranges::all_of(x.terms(), [&](const Term& t) { return small(t.coefficient); });
}

bool can_scale(const Expr& x, const Expr& by) {
  auto largest = [](const Expr& e) {
    double most = std::abs(static_cast<double>(e.offset()));
    for (const Term& t : e.terms()) most += std::abs(static_cast<double>(t.coefficient));
    return most;
  };
  return largest(x) * largest(by) < 0x1p56;
}

class Prover {
 public:
  bool nonnegative(const Expr& x) {
    if (x.range().lo >= 0) return true;
    if (x.range().hi < 0 || !is_tame(x) || --steps_ < 0) return false;
    AtomPtr atom = outermost(x);
    if (!atom) return false;
    Expr weight = cofactor(x, *atom);
    if (!can_scale(weight, atom->a) || !can_scale(weight, atom->b)) return false;
    bool rising = nonnegative(weight);
    if (!rising && !nonnegative(-weight)) return false;
    Expr rest = x - weight * Expr(atom);
    auto holds_at = [&](const Expr& value) { return nonnegative(rest + weight * value); };
    switch (atom->kind) {
      case Kind::Symbol: return false;
      case Kind::Index: return holds_at(rising ? 0 : atom->a - 1);
      case Kind::Min:
      case Kind::Max:
        return rising == (atom->kind == Kind::Min) ? holds_at(atom->a) && holds_at(atom->b)
                                                   : holds_at(atom->a) || holds_at(atom->b);
      case Kind::Div: {
        // d (y / d) lies between y - d + 1 and y, and the integer x is >= 0 just when d x > -d.
        const Expr& d = atom->b;
        if (d.range().lo < 0 || !can_scale(rest, d)) return false;
        Expr worst = rising ? atom->a - d + 1 : atom->a;
        return nonnegative(rest * d + weight * worst + d - 1) ||
               (rising && atom->range.lo >= 0 && holds_at(0));
      }
    }
    return false;
  }

 private:
  int steps_ = 64;
};

}  // namespace

bool proves_le(const Expr& a, const Expr& b) {
  if (a.range().hi <= b.range().lo || a == b) return true;
  return is_tame(a) && is_tame(b) && Prover().nonnegative(b - a);
}

bool proves_lt(const Expr& a, const Expr& b) {
  return a != INT64_MAX && b != INT64_MIN &&
         (b.is_constant() ? proves_le(a, b - 1) : proves_le(a + 1, b));
}

}  // namespace braze::sym
