// The part of `Nest` that turns symbolic indices into instructions.
#include <utility>

#include "base/ranges.h"
#include "loop/arithmetic.h"
#include "loop/nest.h"

namespace braze::loop {
namespace {

using Kind = sym::Atom::Kind;

/// A nest's indices start here, clear of those that a caller may use to analyse its accesses.
constexpr int kFirstId = 1 << 20;

}  // namespace

const Nest::Variable& Nest::variable(const sym::Atom& atom) const {
  return variables_.at(atom.id - kFirstId);
}

sym::Expr Nest::declare(Variable variable, const Dim& extent) {
  variables_.push_back(std::move(variable));
  return sym::index(kFirstId + static_cast<int>(variables_.size()) - 1, extent);
}

sym::Expr Nest::name(Value value, const Dim& extent) { return declare({value, {}}, extent); }

sym::Expr Nest::name(const sym::Expr& value, const Dim& extent) {
  return value.is_constant() ? value : declare({{}, expand(value)}, extent);
}

sym::Expr Nest::expand(const sym::Expr& x) const {
  if (!has_index(x)) return x;
  return rewrite(x, [&](const sym::Atom& atom) -> std::optional<sym::Expr> {
    if (atom.kind != Kind::Index || variable(atom).value) return {};
    return variable(atom).definition;
  });
}

sym::Expr Nest::lane(int lanes) {
  if (!lanes_.contains(lanes))
    lanes_[lanes] = name(pure({Opcode::Lanes, DType::I32, lanes}), lanes);
  return lanes_[lanes];
}

sym::Expr Nest::spread(const sym::Expr& first, int lanes, const Dim& extent) {
  return name(first + lane(lanes), extent);
}

int Nest::lanes(const Index& index) {
  int most = 1;
  for (const sym::Expr& x : index) {
    for_each_atom(x, [&](const sym::AtomPtr& atom) {
      if (atom->kind != Kind::Index) return;
      const auto& [value, definition] = variable(*atom);
      most = std::max(most, value ? value->lanes : lanes({definition}));
    });
  }
  return most;
}

void Nest::hoist(const Index& index, const std::function<void()>& body) {
  Value mask = std::exchange(mask_, lanes(index) > 1 ? mask_ : Value());
  int deepest = mask_ ? depth(mask_) : 0;
  std::function<void(const sym::AtomPtr&)> visit = [&](const sym::AtomPtr& atom) {
    if (atom->kind != Kind::Index) return;
    const auto& [value, definition] = variable(*atom);
    if (value) deepest = std::max(deepest, depth(value));
    for_each_atom(definition, visit);
  };
  for (const sym::Expr& x : index) for_each_atom(x, visit);
  Builder::hoist(deepest, body);
  mask_ = mask;
}

Value Nest::lower(const sym::Expr& x, DType dtype) { return lower_expanded(expand(x), dtype); }

Value Nest::lower_expanded(const sym::Expr& x, DType dtype) {
  Values terms = lower_terms(x, dtype);
  if (x.offset() != 0 || terms.empty())
    terms.push_back(constant(Scalar::integer(dtype, x.offset())));
  return std::accumulate(terms.begin() + 1, terms.end(), terms[0],
                         [](Value sum, Value term) { return sum + term; });
}

/// The terms other than the constant one, scalars first and then from the outermost loop inward.
Values Nest::lower_terms(const sym::Expr& x, DType dtype) {
  auto from_host = [&](const sym::Expr& size) {
    if (size.is_constant()) return constant(Scalar::integer(dtype, size.offset()));
    return cast(pure({.opcode = Opcode::Size, .number = position_in(sizes_, size)}), dtype);
  };
  Values terms;
  sym::Expr fixed;
  for (const sym::Term& term : x.terms()) {
    sym::Expr weight = term.coefficient;
    Value product;
    for (const sym::AtomPtr& factor : term.factors) {
      if (!factor->has_index) {
        weight *= sym::Expr(factor);
      } else {
        product = product ? product * lower_atom(*factor, dtype) : lower_atom(*factor, dtype);
      }
    }
    if (product) {
      terms.push_back(weight == 1 ? product : product * from_host(weight));
    } else {
      fixed += weight;
    }
  }
  if (fixed != 0) terms.push_back(from_host(fixed));
  std::ranges::sort(terms, {}, [&](Value v) { return std::tuple(v->lanes, depth(v), v.id); });
  return terms;
}

Value Nest::lower_atom(const sym::Atom& atom, DType dtype) {
  if (atom.kind == Kind::Index) return cast(variable(atom).value, dtype);
  if (atom.kind == Kind::Div) return cast(divide(atom.a, atom.b), dtype);
  Values operands{lower_expanded(atom.a, DType::I64), lower_expanded(atom.b, DType::I64)};
  return cast(apply(atom.kind == Kind::Min ? ScalarOp::Min : ScalarOp::Max, operands), dtype);
}

Value Nest::divide(const sym::Expr& a, const sym::Expr& b) {
  bool is_small = a.range().hi <= INT32_MAX && b.range().hi <= INT32_MAX;
  if (proves_le(0, a) && proves_le(0, b)) {
    DType dtype = is_small ? DType::I32 : DType::I64;
    Value x = lower_expanded(a, dtype);
    Value y = lower_expanded(max(b, 1), dtype);
    int width = std::max(x->lanes, y->lanes);
    return pure({Opcode::Quotient, dtype, width, {splat(x, width).id, splat(y, width).id}});
  }
  Value x = lower_expanded(a, DType::I64);
  Value y = lower_expanded(b, DType::I64);
  Value rest = loop::apply(ScalarOp::Rem, x, y);
  return x / y - cast(less(rest ^ y, 0) & !equal(rest, 0), DType::I64);
}

}  // namespace braze::loop
