#pragma once

#include <gtest/gtest.h>

#include "base/scalar.h"

namespace braze::test {

/// A vector of `elements`, which have one dtype.
Array array_of(const std::vector<Scalar>& elements);

/// Whether the bits are the same, or both are NaN.
bool is_identical(Scalar a, Scalar b);

/// Whether the types are the same, and floats differ by at most `tolerance`. NaN is equal to NaN,
/// and 0 to -0.
testing::AssertionResult is_close(const Array& actual, const Array& expected, double tolerance = 0);

/// How far `actual` is from `exact`, in units of the last place of its dtype. It is infinite if
/// they disagree on being NaN or infinite, or on the sign of zero.
double ulps(Scalar actual, long double exact);

}  // namespace braze::test
