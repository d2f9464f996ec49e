#include "base/scalar_op.h"

#include "base/ranges.h"

namespace braze {
namespace {

using enum ScalarOp;

constexpr DKinds only(DKind kind) { return 1 << static_cast<int>(kind); }

constexpr DKinds kFloat = only(DKind::Float);
constexpr DKinds kInteger = only(DKind::Signed) | only(DKind::Unsigned);
constexpr DKinds kNumber = kFloat | kInteger;
constexpr DKinds kBits = kInteger | only(DKind::Bool);
constexpr DKinds kOrdered = kNumber | only(DKind::Bool);
constexpr DKinds kAny = 0xff;

// clang-format off
constexpr ScalarOpInfo kScalarOps[] = {
    // op       name          arity  accepts   cost
    {Neg,       "neg",        1,     kNumber,  1},
    {Abs,       "abs",        1,     kNumber,  1},
    {Not,       "not",        1,     kBits,    1},
    {Sqrt,      "sqrt",       1,     kFloat,   10},
    {Floor,     "floor",      1,     kFloat,   1},
    {Ceil,      "ceil",       1,     kFloat,   1},
    {Round,     "round",      1,     kFloat,   1},
    {Exp,       "exp",        1,     kFloat,   16},
    {Expm1,     "expm1",      1,     kFloat,   20},
    {Log,       "log",        1,     kFloat,   24},
    {Log1p,     "log1p",      1,     kFloat,   32},
    {Tanh,      "tanh",       1,     kFloat,   24},
    {Erf,       "erf",        1,     kFloat,   24},
    {Sin,       "sin",        1,     kFloat,   32},
    {Cos,       "cos",        1,     kFloat,   32},
    {Atan,      "atan",       1,     kFloat,   32},
    {Add,       "add",        2,     kNumber,  1},
    {Sub,       "sub",        2,     kNumber,  1},
    {Mul,       "mul",        2,     kNumber,  1},
    {Div,       "div",        2,     kNumber,  8},
    {Rem,       "rem",        2,     kNumber,  32},
    {Pow,       "pow",        2,     kFloat,   64},
    {Min,       "min",        2,     kOrdered, 1},
    {Max,       "max",        2,     kOrdered, 1},
    {And,       "and",        2,     kBits,    1},
    {Or,        "or",         2,     kBits,    1},
    {Xor,       "xor",        2,     kBits,    1},
    {Shl,       "shl",        2,     kInteger, 1},
    {Shr,       "shr",        2,     kInteger, 1},
    {Less,      "less",       2,     kOrdered, 1},
    {LessEqual, "less_equal", 2,     kOrdered, 1},
    {Equal,     "equal",      2,     kOrdered, 1},
    {Select,    "select",     3,     kAny,     1},
    {Fma,       "fma",        3,     kNumber,  1},
    {Cast,      "cast",       1,     kOrdered, 1},
    {Bitcast,   "bitcast",    1,     kNumber | only(DKind::Coded), 0},
};
// clang-format on
static_assert(lists_in_order(kScalarOps, &ScalarOpInfo::op));

}  // namespace

std::span<const ScalarOpInfo> scalar_ops() { return kScalarOps; }

bool accepts(ScalarOp op, DType dtype) { return (info(op).accepts & only(info(dtype).kind)) != 0; }

bool is_comparison(ScalarOp op) { return op == Less || op == LessEqual || op == Equal; }

}  // namespace braze
