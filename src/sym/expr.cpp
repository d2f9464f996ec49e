// The canonical form of polynomials, and the ring operations on it.
#include "sym/expr.h"

#include <algorithm>
#include <iterator>

#include "base/hash.h"
#include "sym/interval.h"

namespace braze::sym {
namespace {

int64_t wrapping_add(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}

int64_t wrapping_mul(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
}

void append_scaled(std::vector<Term>& terms, const Expr& x, int64_t scale) {
  if (scale == 0) return;
  for (const Term& term : x.terms()) {
    terms.push_back({wrapping_mul(term.coefficient, scale), term.factors});
  }
}

Expr add_scaled(const Expr& a, const Expr& b, int64_t scale) {
  std::vector<Term> terms;
  append_scaled(terms, a, 1);
  append_scaled(terms, b, scale);
  return {wrapping_add(a.offset(), wrapping_mul(b.offset(), scale)), std::move(terms)};
}

std::strong_ordering compare(const Expr& a, const Expr& b) {
  if (auto order = a.offset() <=> b.offset(); order != 0) return order;
  return std::lexicographical_compare_three_way(
      a.terms().begin(), a.terms().end(), b.terms().begin(), b.terms().end(),
      [](const Term& x, const Term& y) {
        auto order = x.coefficient <=> y.coefficient;
        return order != 0 ? order : sym::compare(x.factors, y.factors);
      });
}

}  // namespace

struct Expr::Sum {
  std::vector<Term> terms;
  Interval range{0, 0};
  uint64_t hash = 0;
};

Expr::Expr(AtomPtr atom) : Expr(0, {{1, {std::move(atom)}}}) {}

Expr::Expr(int64_t offset, std::vector<Term> terms) : offset_(offset) {
  std::ranges::sort(terms,
                    [](const Term& a, const Term& b) { return compare(a.factors, b.factors) < 0; });
  Sum sum;
  for (Term& term : terms) {
    if (!sum.terms.empty() && compare(sum.terms.back().factors, term.factors) == 0) {
      sum.terms.back().coefficient = wrapping_add(sum.terms.back().coefficient, term.coefficient);
    } else {
      sum.terms.push_back(std::move(term));
    }
  }
  std::erase_if(sum.terms, [](const Term& term) { return term.coefficient == 0; });
  if (sum.terms.empty()) return;
  for (const Term& term : sum.terms) {
    Interval range{term.coefficient, term.coefficient};
    sum.hash = mix(sum.hash, term.coefficient);
    for (const AtomPtr& factor : term.factors) {
      range = range * factor->range;
      sum.hash = mix(sum.hash, factor->hash);
    }
    sum.range = sum.range + range;
  }
  sum_ = std::make_shared<const Sum>(std::move(sum));
}

std::span<const Term> Expr::terms() const {
  return sum_ ? std::span<const Term>(sum_->terms) : std::span<const Term>();
}

std::optional<int64_t> Expr::constant() const {
  return sum_ ? std::nullopt : std::optional(offset_);
}

const Atom* Expr::atom() const {
  if (offset_ != 0 || terms().size() != 1) return nullptr;
  const Term& term = terms()[0];
  return term.coefficient == 1 && term.factors.size() == 1 ? term.factors[0].get() : nullptr;
}

Interval Expr::range() const {
  Interval fixed{offset_, offset_};
  return sum_ ? sum_->range + fixed : fixed;
}

uint64_t Expr::hash() const { return mix(sum_ ? sum_->hash : 0, offset_); }

bool operator==(const Expr& a, const Expr& b) {
  if (a.sum_ == b.sum_) return a.offset_ == b.offset_;
  return a.hash() == b.hash() && compare(a, b) == 0;
}

std::strong_ordering compare(const Atom& a, const Atom& b) {
  if (&a == &b) return std::strong_ordering::equal;
  auto order = std::tie(a.kind, a.id, a.hash) <=> std::tie(b.kind, b.id, b.hash);
  if (order == 0) order = compare(a.a, b.a);
  return order == 0 ? compare(a.b, b.b) : order;
}

std::strong_ordering compare(const std::vector<AtomPtr>& a, const std::vector<AtomPtr>& b) {
  if (a.size() != b.size()) return b.size() <=> a.size();
  return std::lexicographical_compare_three_way(
      a.begin(), a.end(), b.begin(), b.end(),
      [](const AtomPtr& x, const AtomPtr& y) { return compare(*x, *y); });
}

Expr operator+(const Expr& a, const Expr& b) {
  if (a.sum_ && b.sum_) return add_scaled(a, b, 1);
  Expr sum = a.sum_ ? a : b;
  sum.offset_ = wrapping_add(a.offset_, b.offset_);
  return sum;
}

Expr operator-(const Expr& a, const Expr& b) {
  return b.is_constant() ? a + wrapping_mul(b.offset(), -1) : add_scaled(a, b, -1);
}

Expr operator-(const Expr& a) { return add_scaled(0, a, -1); }

Expr operator*(const Expr& a, const Expr& b) {
  if (a == 1) return b;
  if (b == 1) return a;
  std::vector<Term> terms;
  append_scaled(terms, a, b.offset());
  append_scaled(terms, b, a.offset());
  for (const Term& x : a.terms()) {
    for (const Term& y : b.terms()) {
      Term product{wrapping_mul(x.coefficient, y.coefficient), {}};
      std::ranges::merge(x.factors, y.factors, std::back_inserter(product.factors),
                         [](const AtomPtr& p, const AtomPtr& q) { return compare(*p, *q) < 0; });
      terms.push_back(std::move(product));
    }
  }
  return {wrapping_mul(a.offset(), b.offset()), std::move(terms)};
}

}  // namespace braze::sym
