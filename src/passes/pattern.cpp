#include "passes/pattern.h"

#include "base/ranges.h"
#include "graph/fold.h"
#include "graph/primitives.h"

namespace braze {
namespace {

using enum ScalarOp;
constexpr ScalarOp kCommutative[] = {Add, Mul, Min, Max, And, Or, Xor, Equal};

bool match_all(const std::vector<Pattern>& patterns, const Tensors& xs, Bindings& bindings) {
  Bindings trial = bindings;
  for (size_t i = 0; i < xs.size(); ++i) {
    if (!match(patterns[i], xs[i], trial)) return false;
  }
  bindings = trial;
  return true;
}

}  // namespace

Pattern Pattern::variable(int slot) {
  Pattern pattern(0);
  pattern.kind = Kind::Variable;
  pattern.slot = slot;
  return pattern;
}

bool match(const Pattern& pattern, Tensor x, Bindings& bindings) {
  if (pattern.kind == Pattern::Kind::Variable) {
    if (!bindings[pattern.slot]) bindings[pattern.slot] = x;
    return bindings[pattern.slot] == x;
  }
  if (pattern.kind == Pattern::Kind::Number) {
    return uniform_value(x) == Scalar::real(x.dtype(), pattern.number);
  }
  if (x->op != Op::Map || x->scalar != pattern.op) return false;
  return match_all(pattern.operands, x.inputs(), bindings) ||
         (contains(kCommutative, pattern.op) &&
          match_all(pattern.operands, {x.input(1), x.input(0)}, bindings));
}

Tensor build(const Pattern& pattern, const Bindings& bindings) {
  if (pattern.kind == Pattern::Kind::Variable) return bindings[pattern.slot];
  if (pattern.kind == Pattern::Kind::Number) {
    Tensor x = bindings[0];
    return prim::fill(prim::scalar(x.graph(), Scalar::real(x.dtype(), pattern.number)), x.shape());
  }
  return prim::map(pattern.op,
                   map(pattern.operands, [&](const Pattern& p) { return build(p, bindings); }));
}

}  // namespace braze
