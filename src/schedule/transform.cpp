#include "schedule/transform.h"

#include <cmath>

#include "base/ranges.h"
#include "loop/arithmetic.h"

namespace braze::schedule {
namespace {

using loop::Value;
using loop::Values;

struct Term {
  double weight;
  Value value;
};

/// The sum as a sign and a value. Sums that differ only in sign share their instructions.
Term add_up(std::vector<Term> terms) {
  auto unit =
      std::ranges::find_if(terms, [](const Term& term) { return std::abs(term.weight) == 1; });
  if (unit != terms.end()) std::iter_swap(terms.begin(), unit);
  double sign = std::copysign(1, terms[0].weight);
  Value sum = unit != terms.end() ? terms[0].value : terms[0].value * (sign * terms[0].weight);
  for (const auto& [weight, value] : part(terms, 1)) {
    sum = weight == sign    ? sum + value
          : weight == -sign ? sum - value
                            : fma(value, sign * weight, sum);
  }
  return {sign, sum};
}

/// A matrix made from opposite points has rows whose odd terms differ only in sign, or neighbouring
/// columns that do. Grouping the terms by both lets the builder find what the rows have in common.
Value dot(std::span<const float> row, const Values& x) {
  std::array<std::vector<Term>, 2> by_parity;
  for (size_t i = 0; i < row.size(); ++i) {
    if (row[i] == 0) continue;
    if (i % 2 == 1 && i + 2 < row.size() && std::abs(row[i]) == std::abs(row[i + 1])) {
      by_parity[0].push_back({row[i], row[i] == row[i + 1] ? x[i] + x[i + 1] : x[i] - x[i + 1]});
      ++i;
    } else {
      by_parity[i % 2].push_back({row[i], x[i]});
    }
  }
  std::vector<Term> halves;
  for (const auto& terms : by_parity) {
    if (!terms.empty()) halves.push_back(add_up(terms));
  }
  auto [sign, sum] = add_up(halves);
  return sign > 0 ? sum : -sum;
}

/// Applies `matrix` along the last axis of `x`, which becomes the first.
Values apply_and_rotate(const Array& matrix, const Values& x) {
  int64_t columns = matrix.shape()[1];
  int64_t lines = std::ssize(x) / columns;
  Values result(matrix.shape()[0] * lines);
  for (int64_t line = 0; line < lines; ++line) {
    Values inputs = part(x, line * columns, (line + 1) * columns);
    for (int64_t row = 0; row < matrix.shape()[0]; ++row) {
      result[row * lines + line] =
          dot(matrix.values<const float>().subspan(row * columns, columns), inputs);
    }
  }
  return result;
}

}  // namespace

void emit_block(Emitter& emitter, const Stage& stage, const Index& block) {
  loop::Nest& nest = emitter.nest();
  Tensor transform = stage.anchor;
  int dimensions = transform->number;
  int64_t step = transform->data.shape()[0];
  Shape inputs(dimensions, transform->data.shape()[1]);
  Shape outputs(dimensions, step);
  Values x = map(interval(0, static_cast<int>(product(inputs).offset())), [&](int i) {
    return emitter.value(transform.input(0), join(unflatten(i, inputs), block));
  });
  for (int axis = 0; axis < dimensions; ++axis) x = apply_and_rotate(transform->data, x);
  if (transform->guesses_finite) {
    // Every input reaches a corner.
    Value corners = x.front() + x.back();
    emitter.expect_finite(dimensions == 1 ? corners : corners + x[step - 1] + x[x.size() - step]);
  }

  for (int i = 0; i < std::ssize(x); ++i) {
    Index at = substitute(transform->index, join(unflatten(i, outputs), block));
    Value is_inside;
    for (int axis = 0; axis < transform.rank(); ++axis) {
      const Dim& extent = transform.shape()[axis];
      if (!proves_lt(at[axis], extent)) {
        Value fits = less(nest.lower(at[axis]), nest.lower(extent));
        is_inside = is_inside ? is_inside & fits : fits;
      }
      at[axis] = nest.name(at[axis], extent);
    }
    auto finish = [&] {
      emitter.provide(transform, at, x[i]);
      emitter.store(at, emitter.value(stage.value, at));
    };
    is_inside ? nest.when(is_inside, finish) : finish();
  }
}

}  // namespace braze::schedule
