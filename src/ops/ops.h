// The core array functions, composed from primitives. They follow NumPy: operands broadcast, a
// negative axis counts from the end, and a mistake throws `Error`. They never promote a dtype.
#pragma once

#include "graph/primitives.h"
#include "ops/activation.h"
#include "ops/broadcast.h"
#include "ops/convolution.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/normalization.h"
#include "ops/reduction.h"
#include "ops/shape.h"
#include "ops/slicing.h"
#include "ops/window.h"
