// What walks an expression: substitution, queries, evaluation and printing.
#include <algorithm>

#include "base/error.h"
#include "base/ranges.h"
#include "sym/batch.h"

namespace braze::sym {
namespace {

using Kind = Atom::Kind;

/// `settle(atom, value)` has the last word on each atom. The value that it gets for a variable is
/// 0.
template <class Settle>
int64_t compute(const Expr& x, const Settle& settle) {
  auto value = [&](const Atom& atom) -> int64_t {
    if (atom.is_variable()) return settle(atom, 0);
    int64_t result = combine(atom.kind, compute(atom.a, settle), compute(atom.b, settle));
    return atom.kind == Kind::Div ? settle(atom, result) : result;
  };
  auto sum = static_cast<uint64_t>(x.offset());
  for (const Term& term : x.terms()) {
    auto product = static_cast<uint64_t>(term.coefficient);
    for (const AtomPtr& factor : term.factors) product *= value(*factor);
    sum += product;
  }
  return static_cast<int64_t>(sum);
}

bool is(const Atom& atom, const Expr& variable) {
  return variable.atom() && compare(atom, *variable.atom()) == 0;
}

std::string describe(const Atom& atom) {
  auto operand = [](const Expr& x) {
    return x.is_constant() || x.atom() ? to_string(x) : fmt::format("({})", x);
  };
  switch (atom.kind) {
    case Kind::Symbol: return fmt::format("s{}", atom.id);
    case Kind::Index: return fmt::format("i{}", atom.id);
    case Kind::Div: return fmt::format("({}/{})", operand(atom.a), operand(atom.b));
    case Kind::Min: return fmt::format("min({}, {})", atom.a, atom.b);
    case Kind::Max: return fmt::format("max({}, {})", atom.a, atom.b);
  }
  bug("unknown atom");
}

}  // namespace

Expr rewrite(const Expr& x, const std::function<std::optional<Expr>(const Atom&)>& replace) {
  auto rebuild = [&](const AtomPtr& atom) {
    if (auto value = replace(*atom)) return *value;
    if (atom->kind == Kind::Symbol) return Expr(atom);
    Expr a = rewrite(atom->a, replace);
    Expr b = rewrite(atom->b, replace);
    if (a == atom->a && b == atom->b) return Expr(atom);
    if (atom->kind == Kind::Index) return index(atom->id, a);
    return atom->kind == Kind::Div ? a / b : atom->kind == Kind::Min ? min(a, b) : max(a, b);
  };
  Expr sum = x.offset();
  for (const Term& term : x.terms()) {
    Expr product = term.coefficient;
    for (const AtomPtr& factor : term.factors) product *= rebuild(factor);
    sum += product;
  }
  return sum;
}

Expr substitute(const Expr& x, const Exprs& values) {
  if (!has_index(x)) return x;
  if (x.atom() && x.atom()->kind == Kind::Index) return values.at(x.atom()->id);
  return rewrite(x, [&](const Atom& atom) {
    return atom.kind == Kind::Index ? std::optional(values.at(atom.id)) : std::nullopt;
  });
}

Exprs substitute(const Exprs& xs, const Exprs& values) {
  return map(xs, [&](const Expr& x) { return substitute(x, values); });
}

Expr replace(const Expr& x, const Expr& variable, const Expr& value) {
  return rewrite(x, [&](const Atom& atom) {
    return is(atom, variable) ? std::optional(value) : std::nullopt;
  });
}

void for_each_atom(const Expr& x, const std::function<void(const AtomPtr&)>& visit) {
  for (const Term& term : x.terms()) {
    for (const AtomPtr& factor : term.factors) {
      visit(factor);
      if (factor->is_variable()) continue;
      for_each_atom(factor->a, visit);
      for_each_atom(factor->b, visit);
    }
  }
}

bool depends_on(const Expr& x, const Expr& variable) {
  bool found = false;
  for_each_atom(x, [&](const AtomPtr& atom) { found = found || is(*atom, variable); });
  return found;
}

bool has_index(const Expr& x) {
  return std::ranges::any_of(x.terms(), [](const Term& term) {
    return std::ranges::any_of(term.factors, [](const AtomPtr& atom) { return atom->has_index; });
  });
}

std::optional<Expr> slope(const Expr& x, const Expr& variable) {
  Expr sum;
  for (const Term& term : x.terms()) {
    Expr rest = term.coefficient;
    int power = 0;
    for (const AtomPtr& factor : term.factors) {
      if (is(*factor, variable)) {
        ++power;
      } else if (!factor->is_variable() && depends_on(Expr(factor), variable)) {
        return {};
      } else {
        rest *= Expr(factor);
      }
    }
    if (power > 1) return {};
    if (power == 1) sum += rest;
  }
  return sum;
}

int64_t evaluate(const Expr& x, std::span<const int64_t> symbols,
                 std::span<const int64_t> indices) {
  return compute(x, [&](const Atom& atom, int64_t value) {
    return atom.is_variable() ? (atom.kind == Kind::Symbol ? symbols : indices)[atom.id] : value;
  });
}

int64_t estimate(const Expr& x) {
  constexpr int64_t kTypical = 128;
  constexpr int64_t kFewest = 8;
  return compute(x, [&](const Atom& atom, int64_t value) {
    if (atom.kind == Kind::Symbol) return std::clamp(kTypical, atom.range.lo, atom.range.hi);
    // However often a model has halved a length, its users give it enough to leave some.
    bool is_shortened = !atom.has_index && atom.b.is_constant() && atom.range.hi > kTypical;
    return is_shortened && value >= 0 ? std::max(value, kFewest) : value;
  });
}

std::string to_string(const Expr& x) {
  std::string text;
  auto append = [&](int64_t coefficient, std::vector<std::string> factors) {
    std::string number = fmt::to_string(coefficient).substr(coefficient < 0 ? 1 : 0);
    if (number != "1" || factors.empty()) factors.insert(factors.begin(), number);
    text += coefficient < 0 ? (text.empty() ? "-" : " - ") : (text.empty() ? "" : " + ");
    text += fmt::format("{}", fmt::join(factors, "*"));
  };
  for (const Term& term : x.terms()) {
    append(term.coefficient, map(term.factors, [](const AtomPtr& f) { return describe(*f); }));
  }
  if (x.offset() != 0 || text.empty()) append(x.offset(), {});
  return text;
}

}  // namespace braze::sym
