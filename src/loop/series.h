// Elementary functions of f32 and f64. Each reduces its argument to a short interval, and sums as
// much of a Taylor series there as the dtype can show. All are within a few units in the last
// place.
#pragma once

#include "loop/builder.h"

namespace braze::loop::series {

Value exp(Value x);
Value expm1(Value x);
Value tanh(Value x);
Value log(Value x);
Value log1p(Value x);
Value sin(Value x);
Value cos(Value x);
Value atan(Value x);

/// Of f32 only, since it needs a wider dtype on the way.
Value pow(Value x, Value y);

}  // namespace braze::loop::series
