// Identities of elementwise arithmetic, as data.
#pragma once

#include "passes/pattern.h"

namespace braze {

struct Rule {
  std::string_view name;
  Pattern before, after;
  bool (*when)(const Bindings&);
};

/// These keep every value, with infinities, NaN and the sign of zero.
std::span<const Rule> exact_rules();

/// These may change the last bits of a float.
std::span<const Rule> rounding_rules();

/// `x` rewritten by the first of `rules` that applies, or none.
Tensor apply_first(std::span<const Rule> rules, Tensor x);

/// A cast of a cast as one cast or none, where the first loses nothing. Otherwise no tensor.
Tensor merge_casts(Tensor x);

}  // namespace braze
