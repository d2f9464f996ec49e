#include "sym/batch.h"

#include "base/ranges.h"

namespace braze::sym {

int64_t combine(Atom::Kind kind, int64_t a, int64_t b) {
  if (kind == Atom::Kind::Div) return floor_div(a, b);
  return kind == Atom::Kind::Min ? std::min(a, b) : std::max(a, b);
}

Batch::Batch(std::span<const Expr> exprs) {
  sums_ = map(exprs, [&](const Expr& x) { return add(x); });
}

Batch::Sum Batch::add(const Expr& x) {
  return {x.offset(), map(x.terms(), [&](const Term& term) {
            return std::pair(term.coefficient,
                             map(term.factors, [&](const AtomPtr& atom) { return add(atom); }));
          })};
}

int Batch::add(const AtomPtr& atom) {
  for (auto [same, end] = by_hash_.equal_range(atom->hash); same != end; ++same) {
    if (compare(*atoms_[same->second].atom, *atom) == 0) return same->second;
  }
  Entry entry{atom, add(atom->a), add(atom->b)};
  atoms_.push_back(std::move(entry));
  return by_hash_.emplace(atom->hash, atoms_.size() - 1)->second;
}

int64_t Batch::value_of(const Sum& sum) const {
  auto total = static_cast<uint64_t>(sum.offset);
  for (const auto& [coefficient, factors] : sum.terms) {
    auto product = static_cast<uint64_t>(coefficient);
    for (int factor : factors) product *= atoms_[factor].value;
    total += product;
  }
  return static_cast<int64_t>(total);
}

void Batch::evaluate(std::span<const int64_t> symbols, std::span<int64_t> values) {
  for (auto& [atom, a, b, value] : atoms_)
    value = atom->is_variable() ? symbols[atom->id] : combine(atom->kind, value_of(a), value_of(b));
  for (size_t i = 0; i < sums_.size(); ++i) values[i] = value_of(sums_[i]);
}

}  // namespace braze::sym
