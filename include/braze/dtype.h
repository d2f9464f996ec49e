#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#pragma GCC visibility push(default)
namespace braze {

// clang-format off
enum class DType : uint8_t {
  Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64,
  F8E4M3FN, F8E4M3FNUZ, F8E5M2, F8E5M2FNUZ, F8E8M0, F4E2M1, I4, U4, I2, U2,
  String,
};
// clang-format on

enum class DKind : uint8_t {
  Bool,
  Signed,
  Unsigned,
  Float,
  Coded,   ///< A narrow number in the low bits of a byte of its own. It is stored, not computed on.
  String,  ///< A `const std::string*`, where null stands for the empty string.
};

struct DTypeInfo {
  DType dtype;
  std::string_view name;   ///< As Braze prints it.
  std::string_view numpy;  ///< As NumPy and ml_dtypes spell it.
  DKind kind;
  int bytes;
};

/// One row for each dtype, in the order of the enum.
std::span<const DTypeInfo> dtypes();

inline const DTypeInfo& info(DType dtype) { return dtypes()[static_cast<size_t>(dtype)]; }
inline int64_t size_of(DType dtype) { return info(dtype).bytes; }
inline bool is_float(DType dtype) { return info(dtype).kind == DKind::Float; }
inline bool is_half(DType dtype) { return dtype == DType::F16 || dtype == DType::BF16; }
inline bool is_signed(DType dtype) { return info(dtype).kind == DKind::Signed; }
inline bool is_integer(DType dtype) {
  return is_signed(dtype) || info(dtype).kind == DKind::Unsigned;
}

/// The dtype whose elements are the C++ type `T`.
template <class T>
constexpr DType dtype_of() {
  using enum DType;
  if constexpr (std::is_same_v<T, bool>) {
    return Bool;
  } else if constexpr (std::is_same_v<T, const std::string*>) {
    return String;
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? F32 : F64;
  } else if constexpr (std::is_signed_v<T>) {
    return sizeof(T) == 1 ? I8 : sizeof(T) == 2 ? I16 : sizeof(T) == 4 ? I32 : I64;
  } else {
    static_assert(std::is_unsigned_v<T>);
    return sizeof(T) == 1 ? U8 : sizeof(T) == 2 ? U16 : sizeof(T) == 4 ? U32 : U64;
  }
}

}  // namespace braze
#pragma GCC visibility pop
