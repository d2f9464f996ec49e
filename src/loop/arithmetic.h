// Formulas over loop values. A number beside a value takes that value's dtype.
#pragma once

#include "loop/builder.h"

namespace braze::loop {

inline Value like(Value x, double number) {
  return x.builder->constant(Scalar::real(x->dtype, number));
}
inline Value like(Value /*x*/, Value value) { return value; }

template <class... Rest>
Value apply(ScalarOp op, Value x, Rest... rest) {
  return x.builder->apply(op, {x, like(x, rest)...});
}

// clang-format off
inline Value operator-(Value x) { return apply(ScalarOp::Neg, x); }
inline Value operator!(Value x) { return apply(ScalarOp::Not, x); }
Value operator+(Value x, auto y) { return apply(ScalarOp::Add, x, y); }
Value operator-(Value x, auto y) { return apply(ScalarOp::Sub, x, y); }
Value operator*(Value x, auto y) { return apply(ScalarOp::Mul, x, y); }
Value operator/(Value x, auto y) { return apply(ScalarOp::Div, x, y); }
Value operator&(Value x, auto y) { return apply(ScalarOp::And, x, y); }
Value operator|(Value x, auto y) { return apply(ScalarOp::Or, x, y); }
Value operator^(Value x, auto y) { return apply(ScalarOp::Xor, x, y); }
Value operator<<(Value x, auto y) { return apply(ScalarOp::Shl, x, y); }
Value operator>>(Value x, auto y) { return apply(ScalarOp::Shr, x, y); }
Value less(Value x, auto y) { return apply(ScalarOp::Less, x, y); }
Value equal(Value x, auto y) { return apply(ScalarOp::Equal, x, y); }
Value min(Value x, auto y) { return apply(ScalarOp::Min, x, y); }
Value max(Value x, auto y) { return apply(ScalarOp::Max, x, y); }
Value fma(Value x, auto y, auto z) { return apply(ScalarOp::Fma, x, y, z); }
// clang-format on

inline Value abs(Value x) { return apply(ScalarOp::Abs, x); }
inline Value clamp(Value x, double lo, double hi) { return min(max(x, lo), hi); }
inline Value cast(Value x, DType to) { return x.builder->apply(ScalarOp::Cast, {x}, to); }
inline Value bitcast(Value x, DType to) { return x.builder->apply(ScalarOp::Bitcast, {x}, to); }

inline Value regroup(Value x, DType to) {
  auto lanes = static_cast<int>(x->lanes * size_of(x->dtype) / size_of(to));
  return x.builder->pure({Opcode::Regroup, to, lanes, {x.id}});
}

/// Of bytes, `a` is unsigned and `b` signed. With sums of 16 bits, no pair may overflow one.
inline Value dot(Value a, Value b, Value sums) {
  return a.builder->pure({Opcode::Dot, sums->dtype, sums->lanes, {a.id, b.id, sums.id}});
}

Value select(Value condition, Value x, auto y) {
  return x.builder->apply(ScalarOp::Select, {condition, x, like(x, y)});
}

}  // namespace braze::loop
