// Random numbers, which are a function of a key. They are not fit for cryptography.
#pragma once

#include "braze/nd/array.h"

#pragma GCC visibility push(default)
namespace braze::nd::random {

/// A u64 scalar. With none, a function draws anew each time, also in each call of compiled code.
using Key = std::optional<NdArray>;

NdArray key(uint64_t seed);

/// A vector of `num` new keys.
NdArray split(const NdArray& key, const Size& num = 2);

NdArray bits(const Sizes& shape, DType dtype = DType::U32, const Key& key = {});

/// From `low` up to `high`, which is left out. So it is in `randint`.
NdArray uniform(const NdArray& low, const NdArray& high, const Sizes& shape,
                DType dtype = DType::F32, const Key& key = {});
NdArray randint(const NdArray& low, const NdArray& high, const Sizes& shape,
                DType dtype = DType::I64, const Key& key = {});
NdArray normal(const Sizes& shape, DType dtype = DType::F32, const Key& key = {});
NdArray gumbel(const Sizes& shape, DType dtype = DType::F32, const Key& key = {});
NdArray bernoulli(const NdArray& p, const std::optional<Sizes>& shape = {}, const Key& key = {});

/// A position along `axis`, drawn from the softmax of `logits`.
NdArray categorical(const NdArray& logits, int axis = -1, const Key& key = {});
NdArray permutation(const Size& count, const Key& key = {});

}  // namespace braze::nd::random
#pragma GCC visibility pop
