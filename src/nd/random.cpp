#include "braze/nd/random.h"

#include <cmath>

#include "nd/step.h"
#include "ops/convert.h"
#include "ops/expect.h"
#include "ops/floats.h"
#include "ops/ordering.h"
#include "ops/random.h"

namespace braze::nd::random {
namespace {

using namespace ops;  // NOLINT(google-build-using-namespace): for its operators.

NdArray given_or_new(const Key& key) {
  if (key) {
    require(key->dtype() == DType::U64 && key->rank() == 0, "a key is a u64 scalar, not {}{}",
            key->dtype(), key->state()->shape);
    return *key;
  }
  NdArray fresh = apply({}, {}, [](const Operands& in) { return random_key(in.graph, {}); });
  // It is drawn outside a branch, so that the gradient, which runs that again, has the same key.
  std::shared_ptr<Trace> trace = current_trace();
  for (; trace && trace->kind == TraceKind::Part; trace = trace->outer)
    fresh.state()->step->serial = trace->serial;
  fresh.state()->trace = trace;
  if (!fresh.is_traced()) eval({fresh});
  return fresh;
}

/// `f` of the key, of the type that floats of `dtype` are computed in, and of the operands.
NdArray draw(const Sizes& shape, DType dtype, const Key& key, const NdArrays& inputs,
             std::function<Tensor(Tensor key, const Type&, const Operands&)> f) {
  return apply(join(inputs, NdArrays{given_or_new(key)}), shape, [=](const Operands& in) {
    Type type{dtype == DType::F64 ? dtype : DType::F32, checked_shape(in.graph, in.sizes)};
    return cast(f(in.tensors.back(), type, in), dtype);
  });
}

DType real(DType dtype) {
  require(is_float(dtype), "this distribution takes a float dtype, not {}", dtype);
  return dtype;
}

DType whole(DType dtype) {
  require(is_integer(dtype), "this distribution takes an integer dtype, not {}", dtype);
  return dtype;
}

Tensor gumbel_noise(Tensor key, const Type& type) {
  return -log(-log(maximum(random_uniform(key, type), std::numeric_limits<float>::min())));
}

}  // namespace

NdArray key(uint64_t seed) {
  return apply({seed}, {}, [](const Operands& in) { return scramble(in[0]); });
}

NdArray split(const NdArray& key, const Size& num) {
  return draw({num}, DType::U64, key, {}, [](Tensor key, const Type& type, const Operands&) {
    return scramble(random_bits(key, type.shape));
  });
}

NdArray bits(const Sizes& shape, DType dtype, const Key& key) {
  return draw(shape, whole(dtype), key, {}, [](Tensor key, const Type& type, const Operands&) {
    return random_bits(key, type.shape);
  });
}

NdArray uniform(const NdArray& low, const NdArray& high, const Sizes& shape, DType dtype,
                const Key& key) {
  NdArrays ends{converted(low, real(dtype)), converted(high, dtype)};
  return draw(shape, dtype, key, ends, [](Tensor key, const Type& type, const Operands& in) {
    auto spread = [&](Tensor end) { return broadcast_to(widen(end), type.shape); };
    Tensor x = spread(in[0]) + random_uniform(key, type) * (spread(in[1]) - spread(in[0]));
    // Rounding must not reach the upper end.
    Tensor last = spread(next_after(in[1], in[0]));
    return where(equal(widen(cast(x, in[1].dtype())), spread(in[1])), last, x);
  });
}

NdArray randint(const NdArray& low, const NdArray& high, const Sizes& shape, DType dtype,
                const Key& key) {
  auto formula = [=](Tensor key, const Type& type, const Operands& in) {
    auto end = [&](int i) { return cast(in[i], dtype == DType::U64 ? dtype : DType::I64); };
    require_all(end(0) < end(1), "randint needs low to be less than high");
    if (std::optional<sym::Interval> range = integer_range(dtype))
      require_all((end(0) >= range->lo) & (end(1) <= range->hi + 1),
                  "the range of randint does not fit its dtype");
    auto spread = [&](Tensor x) { return broadcast_to(cast(x, DType::U64), type.shape); };
    return spread(end(0)) + fmod(random_bits(key, type.shape), spread(end(1) - end(0)));
  };
  return draw(shape, whole(dtype), key, {low, high}, formula);
}

NdArray normal(const Sizes& shape, DType dtype, const Key& key) {
  return draw(shape, real(dtype), key, {}, [](Tensor key, const Type& type, const Operands&) {
    return random_normal(key, type);
  });
}

NdArray gumbel(const Sizes& shape, DType dtype, const Key& key) {
  return draw(shape, real(dtype), key, {}, [](Tensor key, const Type& type, const Operands&) {
    return gumbel_noise(key, type);
  });
}

NdArray bernoulli(const NdArray& p, const std::optional<Sizes>& shape, const Key& key) {
  return draw(shape ? *shape : p.shape(), DType::Bool, key, {p},
              [](Tensor key, const Type& type, const Operands& in) {
                return random_uniform(key, type) <
                       broadcast_to(cast(in[0], type.dtype), type.shape);
              });
}

NdArray categorical(const NdArray& logits, int axis, const Key& key) {
  return draw(logits.shape(), DType::I64, key, {logits},
              [=](Tensor key, const Type& type, const Operands& in) {
                return argmax(cast(in[0], type.dtype) + gumbel_noise(key, type), axis);
              });
}

NdArray permutation(const Size& count, const Key& key) {
  return draw({count}, DType::I64, key, {}, [](Tensor key, const Type& type, const Operands&) {
    return top_k(random_bits(key, type.shape), type.shape[0], 0, false);
  });
}

}  // namespace braze::nd::random
