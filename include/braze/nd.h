// Array programs: lazy arrays, NumPy's functions over them, and `compile`, `grad` and `vmap`.
#pragma once

#include "braze/error.h"
#include "braze/nd/compile.h"
#include "braze/nd/creation.h"
#include "braze/nd/custom.h"
#include "braze/nd/elementwise.h"
#include "braze/nd/indexing.h"
#include "braze/nd/layers.h"
#include "braze/nd/quantized.h"
#include "braze/nd/random.h"
#include "braze/nd/safetensors.h"
#include "braze/nd/shape.h"
#include "braze/nd/statistics.h"
#include "braze/nd/transforms.h"
