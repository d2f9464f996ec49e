#include "braze/dtype.h"

#include "base/ranges.h"

namespace braze {
namespace {

using enum DType;

constexpr DTypeInfo kDTypes[] = {
    {Bool, "bool", "bool", DKind::Bool, 1},
    {I8, "i8", "int8", DKind::Signed, 1},
    {I16, "i16", "int16", DKind::Signed, 2},
    {I32, "i32", "int32", DKind::Signed, 4},
    {I64, "i64", "int64", DKind::Signed, 8},
    {U8, "u8", "uint8", DKind::Unsigned, 1},
    {U16, "u16", "uint16", DKind::Unsigned, 2},
    {U32, "u32", "uint32", DKind::Unsigned, 4},
    {U64, "u64", "uint64", DKind::Unsigned, 8},
    {F16, "f16", "float16", DKind::Float, 2},
    {BF16, "bf16", "bfloat16", DKind::Float, 2},
    {F32, "f32", "float32", DKind::Float, 4},
    {F64, "f64", "float64", DKind::Float, 8},
    {F8E4M3FN, "f8e4m3fn", "float8_e4m3fn", DKind::Coded, 1},
    {F8E4M3FNUZ, "f8e4m3fnuz", "float8_e4m3fnuz", DKind::Coded, 1},
    {F8E5M2, "f8e5m2", "float8_e5m2", DKind::Coded, 1},
    {F8E5M2FNUZ, "f8e5m2fnuz", "float8_e5m2fnuz", DKind::Coded, 1},
    {F8E8M0, "f8e8m0", "float8_e8m0fnu", DKind::Coded, 1},
    {F4E2M1, "f4e2m1", "float4_e2m1fn", DKind::Coded, 1},
    {I4, "i4", "int4", DKind::Coded, 1},
    {U4, "u4", "uint4", DKind::Coded, 1},
    {I2, "i2", "int2", DKind::Coded, 1},
    {U2, "u2", "uint2", DKind::Coded, 1},
    {String, "string", "object", DKind::String, 8},
};
static_assert(lists_in_order(kDTypes, &DTypeInfo::dtype));

}  // namespace

std::span<const DTypeInfo> dtypes() { return kDTypes; }

}  // namespace braze
