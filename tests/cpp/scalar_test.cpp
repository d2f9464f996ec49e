#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "graph/arithmetic.h"

namespace braze::test {
namespace {

using enum DType;
using enum ScalarOp;

TEST(Scalar, HalvesDecodeAsTheirFormatsSay) {
  for (uint32_t bits = 0; bits < 0x7c00; ++bits) {
    double f16 = bits < 1024 ? bits * 0x1p-24 : std::bit_cast<float>((bits << 13) + (112 << 23));
    ASSERT_EQ((Scalar{F16, bits}.to_real()), f16);
    ASSERT_EQ((Scalar{F16, bits | 0x8000}.to_real()), -f16);
  }
  for (uint32_t bits = 0; bits <= 0x7f80; ++bits) {
    ASSERT_EQ((Scalar{BF16, bits}.to_real()), std::bit_cast<float>(bits << 16));
  }
}

TEST(Scalar, HalvesRoundToNearestWithTiesToEven) {
  for (DType dtype : {F16, BF16}) {
    uint64_t infinity = Scalar::real(dtype, HUGE_VAL).bits;
    for (uint64_t bits = 0; bits < infinity; ++bits) {
      double value = Scalar{dtype, bits}.to_real();
      double step = bits + 1 < infinity ? Scalar{dtype, bits + 1}.to_real() - value
                                        : value - Scalar{dtype, bits - 1}.to_real();
      double tie = value + step / 2;
      ASSERT_EQ(Scalar::real(dtype, -value).bits, bits | 0x8000);
      ASSERT_EQ(Scalar::real(dtype, std::nextafter(tie, 0)).bits, bits);
      ASSERT_EQ(Scalar::real(dtype, tie).bits, bits + bits % 2);
      ASSERT_EQ(Scalar::real(dtype, std::nextafter(tie, HUGE_VAL)).bits, bits + 1);
    }
    EXPECT_EQ(Scalar::real(dtype, 1e300).bits, infinity);
    EXPECT_TRUE(std::isnan(Scalar::real(dtype, NAN).to_real()));
  }
}

TEST(Scalar, IntegersWrapAndNeverTrap) {
  struct Case {
    ScalarOp op;
    DType dtype;
    int64_t a, b, expected;
  };
  const Case kCases[] = {
      {Add, I8, 127, 1, -128},
      {Sub, U8, 0, 1, 255},
      {Div, I32, -7, 2, -3},
      {Rem, I32, -7, 2, -1},
      {Div, I16, 5, 0, 0},
      {Rem, U16, 5, 0, 0},
      {Shl, I32, 1, 32, 0},
      {Shl, I32, 1, -1, 0},
      {Shr, I8, -8, 1, -4},
      {Shr, I8, -8, 100, -1},
      {Shr, U8, 128, 7, 1},
      {Min, U64, -1, 2, 2},
      {Div, I64, INT64_MIN, -1, INT64_MIN},
      {Rem, I64, INT64_MIN, -1, 0},
  };
  for (const auto& [op, dtype, a, b, expected] : kCases) {
    std::vector operands{Scalar::integer(dtype, a), Scalar::integer(dtype, b)};
    EXPECT_EQ(apply(op, dtype, operands).to_integer(), expected)
        << fmt::format("{} {}", op, operands);
  }
}

TEST(Scalar, FloatsSaturateAsIntegers) {
  EXPECT_EQ(Scalar::real(I8, -1.9).to_integer(), -1);
  EXPECT_EQ(Scalar::real(I8, 300).to_integer(), 127);
  EXPECT_EQ(Scalar::real(U8, -3).to_integer(), 0);
  EXPECT_EQ(Scalar::real(I32, NAN).to_integer(), 0);
  EXPECT_EQ(Scalar::real(I64, 0x1p63).to_integer(), INT64_MAX);
  EXPECT_EQ(Scalar::real(I64, -HUGE_VAL).to_integer(), INT64_MIN);
  EXPECT_EQ(Scalar::real(U64, 0x1p63).bits, 1ULL << 63);
}

}  // namespace
}  // namespace braze::test
