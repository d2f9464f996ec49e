#pragma once

#include <unordered_map>

#include "sym/expr.h"

namespace braze::sym {

/// The quotient, the minimum or the maximum.
int64_t combine(Atom::Kind kind, int64_t a, int64_t b);

/// Expressions of symbols that are evaluated together, time after time. The sizes of a program
/// repeat their atoms many times over, and here each is worked out once.
class Batch {
 public:
  explicit Batch(std::span<const Expr> exprs);

  void evaluate(std::span<const int64_t> symbols, std::span<int64_t> values);

 private:
  /// An expression whose factors are positions in `atoms_`.
  struct Sum {
    int64_t offset;
    std::vector<std::pair<int64_t, std::vector<int>>> terms{};
  };
  struct Entry {
    AtomPtr atom;
    Sum a, b;
    int64_t value = 0;
  };

  Sum add(const Expr& x);
  int add(const AtomPtr& atom);
  int64_t value_of(const Sum& sum) const;

  std::vector<Entry> atoms_;  ///< Each comes after those in it.
  std::unordered_multimap<uint64_t, int> by_hash_;
  std::vector<Sum> sums_;
};

}  // namespace braze::sym
