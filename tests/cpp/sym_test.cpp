// Expressions are built twice over: in `sym`, and as plain numbers at sampled values.
#include <gtest/gtest.h>

#include <cmath>

#include "base/ranges.h"
#include "random.h"
#include "sym/shape.h"

namespace braze::test {
namespace {

using sym::Expr;

constexpr int kPoints = 24;

struct Point {
  std::vector<int64_t> symbols, indices;
};

/// An expression, and what it should be at each point. A division by zero leaves no value.
struct Sample {
  Expr expr;
  std::vector<std::optional<int64_t>> values;
  std::string text;
};

class Sampler {
 public:
  explicit Sampler(uint64_t seed) : random(seed) {
    symbols = {sym::symbol(0), sym::symbol(1, {1, 9}), sym::symbol(2, {-9, 9}), sym::symbol(3, {})};
    shape = {random.between(1, 12), symbols[0] + 1, symbols[1] * random.between(1, 4), 6};
    for (int i = 0; i < kPoints; ++i) {
      Point& point = points.emplace_back();
      point.symbols = {random.between(0, 9), random.between(1, 9), random.between(-9, 9),
                       random.between(-30, 30)};
      for (int64_t extent : evaluate(shape, point.symbols)) {
        point.indices.push_back(random.of({int64_t{0}, extent - 1, random.between(0, extent - 1)}));
      }
    }
  }

  Sample leaf(const Expr& x) {
    auto value = [&](const Point& p) { return std::optional(evaluate(x, p.symbols, p.indices)); };
    return {x, map(points, value), to_string(x)};
  }

  Sample sample(int depth) {
    if (depth == 0 || random.one_in(8)) {
      if (random.one_in(3)) return leaf(random.of({-4, -1, 0, 1, 2, 2, 3, 4, 6, 12}));
      return leaf(random.one_in(2) ? random.of(symbols) : random.of(axes_of(shape)));
    }
    char op = random.of(std::string_view("++-**//%<>"));
    Sample a = sample(depth - 1);
    Sample b =
        sample(op == '/' || op == '%' || op == '*' ? random.below(std::min(depth, 2)) : depth - 1);
    Sample result{combine(op, a.expr, b.expr), {}, fmt::format("({} {} {})", a.text, op, b.text)};
    for (int i = 0; i < kPoints; ++i)
      result.values.push_back(combine(op, a.values[i], b.values[i]));
    return result;
  }

  int64_t at(const Expr& x, int i) const {
    return evaluate(x, points[i].symbols, points[i].indices);
  }

  Random random;
  sym::Exprs symbols;
  Shape shape;
  std::vector<Point> points;

 private:
  static Expr combine(char op, const Expr& a, const Expr& b) {
    switch (op) {
      case '+': return a + b;
      case '-': return a - b;
      case '*': return a * b;
      case '/': return a / b;
      case '%': return a % b;
      case '<': return min(a, b);
      default: return max(a, b);
    }
  }

  static std::optional<int64_t> combine(char op, std::optional<int64_t> a,
                                        std::optional<int64_t> b) {
    if (!a || !b || ((op == '/' || op == '%') && b == 0)) return {};
    auto quotient = [&] {
      return static_cast<int64_t>(std::floor(static_cast<long double>(*a) / *b));
    };
    switch (op) {
      case '+': return *a + *b;
      case '-': return *a - *b;
      case '*': return *a * *b;
      case '/': return quotient();
      case '%': return *a - quotient() * *b;
      case '<': return std::min(*a, *b);
      default: return std::max(*a, *b);
    }
  }
};

TEST(Sym, OperatorsKeepValuesWithinTheirRanges) {
  for (uint64_t seed : seeds(3000)) {
    Sampler sampler(seed);
    Sample x = sampler.sample(4);
    for (int i = 0; i < kPoints; ++i) {
      if (!x.values[i]) continue;
      ASSERT_TRUE(sampler.at(x.expr, i) == x.values[i] && x.expr.range().lo <= x.values[i] &&
                  x.values[i] <= x.expr.range().hi)
          << fmt::format("seed {}: {} became {}, but is {} at {} and {} in {}", seed, x.text,
                         x.expr, *x.values[i], sampler.points[i].symbols, sampler.points[i].indices,
                         sampler.shape);
    }
  }
}

TEST(Sym, ProvesOnlyWhatHolds) {
  int proofs = 0;
  for (uint64_t seed : seeds(3000)) {
    Sampler sampler(seed);
    Sample a = sampler.sample(3);
    Sample b = sampler.sample(2);
    // The most daring claim that the points refute.
    std::optional<int64_t> gap;
    for (int i = 0; i < kPoints; ++i) {
      if (a.values[i] && b.values[i])
        gap = std::min(gap.value_or(INT64_MAX), *b.values[i] - *a.values[i]);
    }
    if (!gap) continue;
    ASSERT_FALSE(proves_lt(a.expr + *gap, b.expr))
        << fmt::format("seed {}: {} + {} < {} in {}", seed, a.expr, *gap, b.expr, sampler.shape);
    proofs += proves_le(a.expr + *gap, b.expr);
  }
  EXPECT_GT(proofs, 200);
}

TEST(Sym, SubstitutionKeepsValues) {
  for (uint64_t seed : seeds(1000)) {
    Sampler sampler(seed);
    Sample x = sampler.sample(3);
    std::vector<Sample> raw;
    Index index;
    for (const Dim& extent : sampler.shape) {
      Expr position = raw.emplace_back(sampler.sample(1)).expr;
      index.push_back(sampler.random.one_in(2) ? position % extent
                                               : clamp(position, 0, extent - 1));
    }
    // The same seed builds the same expression, whose values are then those at the moved points.
    Sampler moved(seed);
    for (int i = 0; i < kPoints; ++i) {
      moved.points[i].indices = map(index, [&](const Expr& e) { return sampler.at(e, i); });
    }
    Sample expected = moved.sample(3);
    Expr actual = substitute(x.expr, index);
    for (int i = 0; i < kPoints; ++i) {
      if (!expected.values[i] || std::ranges::any_of(raw, [&](auto& r) { return !r.values[i]; }))
        continue;
      ASSERT_EQ(sampler.at(actual, i), expected.values[i])
          << fmt::format("seed {}: {} at {} became {}", seed, x.expr, index, actual);
    }
  }
}

TEST(Sym, SplitPositionsRejoin) {
  for (uint64_t seed : seeds(300)) {
    Sampler sampler(seed);
    Shape shape = pick(sampler.shape, sampler.random.permutation(4));
    Expr position = sym::index(0, product(shape));
    ASSERT_TRUE(flatten(unflatten(position, shape), shape) == position) << fmt::format("{}", shape);
    Index axes = unflatten(flatten(axes_of(shape), shape), shape);
    ASSERT_TRUE(axes == axes_of(shape)) << fmt::format("{} in {}", axes, shape);
  }
}

TEST(Sym, DividesBySymbolsExactly) {
  Expr n = sym::symbol(0);
  Expr m = sym::symbol(1);
  EXPECT_TRUE(n * m * 768 / (n * 64) == m * 12);
  EXPECT_TRUE((n * n - 1) / (n + 1) == n - 1);
  EXPECT_TRUE((sym::index(0, m) * n + sym::index(1, n)) % n == sym::index(1, n));
}

TEST(Sym, TheEndsOfI64ProveNothingFalse) {
  Expr any = sym::symbol(0, {});
  Expr size = sym::symbol(1);
  EXPECT_FALSE(proves_lt(INT64_MAX, size));
  EXPECT_FALSE(proves_lt(any, INT64_MAX));
  EXPECT_FALSE(proves_le(size, INT64_MIN));
  EXPECT_FALSE(proves_le(any, INT64_MIN));
  EXPECT_TRUE(min(size, INT64_MAX) == size);
  EXPECT_TRUE(max(size, INT64_MIN) == size);
}

}  // namespace
}  // namespace braze::test
