// The operations on single elements, which the graph and the loop IR share.
#pragma once

#include <span>

#include "base/print.h"

namespace braze {

/// Integers wrap around and never trap. Floats follow IEEE 754.
enum class ScalarOp : uint8_t {
  Neg,
  Abs,
  Not,  ///< Logical on bool, and bitwise on integers, as are And, Or and Xor.
  Sqrt,
  Floor,
  Ceil,
  Round,  ///< Ties go to even.
  Exp,
  Expm1,
  Log,
  Log1p,
  Tanh,
  Erf,
  Sin,
  Cos,
  Atan,
  Add,
  Sub,
  Mul,
  Div,  ///< On integers it rounds toward zero, and x / 0 is 0.
  Rem,  ///< Has the dividend's sign. On integers x % 0 is 0.
  Pow,
  Min,  ///< NaN if either operand is, as is Max.
  Max,
  And,
  Or,
  Xor,
  Shl,  ///< A count that is negative or too large shifts every bit out, as in Shr.
  Shr,  ///< Arithmetic on signed integers.
  Less,
  LessEqual,
  Equal,
  Select,   ///< The second operand where the first is true, otherwise the third.
  Fma,      ///< a * b + c, rounded once or twice.
  Cast,     ///< Float to integer truncates, saturates, and gives 0 for NaN. To bool is x != 0.
  Bitcast,  ///< Between dtypes of one size, neither of them bool.
};

/// A set of `DKind`.
using DKinds = uint8_t;

struct ScalarOpInfo {
  ScalarOp op;
  std::string_view name;
  int arity;
  DKinds accepts;  ///< Of the last operand.
  int cost;        ///< Roughly, in vector instructions.
};

/// One row for each op, in the order of the enum.
std::span<const ScalarOpInfo> scalar_ops();

inline const ScalarOpInfo& info(ScalarOp op) { return scalar_ops()[static_cast<size_t>(op)]; }
inline std::string_view to_string(ScalarOp op) { return info(op).name; }

bool accepts(ScalarOp op, DType dtype);
bool is_comparison(ScalarOp op);

}  // namespace braze

BRAZE_PRINTABLE(braze::ScalarOp);
