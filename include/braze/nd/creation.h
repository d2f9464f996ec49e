#pragma once

#include "braze/nd/array.h"

#pragma GCC visibility push(default)
namespace braze::nd {

NdArray zeros(const Sizes& shape, DType dtype = DType::F32);
NdArray ones(const Sizes& shape, DType dtype = DType::F32);
NdArray full(const Sizes& shape, const NdArray& fill_value, std::optional<DType> dtype = {});

/// From `start` up to `stop`, which it leaves out.
NdArray arange(const Size& start, const Size& stop, int64_t step = 1, DType dtype = DType::I64);
NdArray linspace(double start, double stop, const Size& num, DType dtype = DType::F32,
                 bool endpoint = true);

/// Ones on the diagonal that lies `k` to the right of the main one.
NdArray eye(const Size& rows, const Size& columns, const Size& k = 0, DType dtype = DType::F32);
NdArray tril(const NdArray& x, const Size& k = 0);
NdArray triu(const NdArray& x, const Size& k = 0);

}  // namespace braze::nd
#pragma GCC visibility pop
