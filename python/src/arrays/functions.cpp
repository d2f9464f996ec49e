// The C++ functions under their own names. One that starts with an underscore has a wrapper in
// Python.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>

#include <algorithm>

#include "casters.h"

namespace braze::python {
namespace {

using namespace nb::literals;
using namespace nd;  // NOLINT(google-build-using-namespace)

#define BRAZE_DEFINE(name, ...) module.def(#name, nd::name, __VA_ARGS__);

void define_elementwise(nb::module_& module) {
#define BRAZE_UNARY(name) BRAZE_DEFINE(name, "x"_a)
#define BRAZE_BINARY(name) BRAZE_DEFINE(name, "x1"_a, "x2"_a)
  BRAZE_UNARY_FUNCTIONS(BRAZE_UNARY)
  BRAZE_BINARY_FUNCTIONS(BRAZE_BINARY)
  BRAZE_DEFINE(bitcast, "x"_a, "dtype"_a)
  BRAZE_DEFINE(where, "condition"_a, "x1"_a, "x2"_a)
  BRAZE_DEFINE(clip, "x"_a, "min"_a = nb::none(), "max"_a = nb::none())
  module.def("_result_type", result_type);
}

void define_movement(nb::module_& module) {
  BRAZE_DEFINE(tril, "x"_a, "k"_a = 0)
  BRAZE_DEFINE(triu, "x"_a, "k"_a = 0)
  BRAZE_DEFINE(flatten, "x"_a, "start_axis"_a = 0, "end_axis"_a = -1)
  BRAZE_DEFINE(unflatten, "x"_a, "axis"_a, "shape"_a)
  BRAZE_DEFINE(expand_dims, "x"_a, "axis"_a = 0)
  BRAZE_DEFINE(squeeze, "x"_a, "axis"_a = nb::none())
  BRAZE_DEFINE(permute_dims, "x"_a, "axes"_a = nb::none())
  BRAZE_DEFINE(moveaxis, "x"_a, "source"_a, "destination"_a)
  BRAZE_DEFINE(swapaxes, "x"_a, "axis1"_a, "axis2"_a)
  BRAZE_DEFINE(matrix_transpose, "x"_a)
  BRAZE_DEFINE(flip, "x"_a, "axis"_a = nb::none())
  BRAZE_DEFINE(roll, "x"_a, "shift"_a, "axis"_a = nb::none())
  BRAZE_DEFINE(broadcast_to, "x"_a, "shape"_a)
  BRAZE_DEFINE(tile, "x"_a, "repetitions"_a)
  BRAZE_DEFINE(repeat, "x"_a, "repeats"_a, "axis"_a = nb::none())
  BRAZE_DEFINE(concat, "arrays"_a, "axis"_a.none() = 0)
  BRAZE_DEFINE(stack, "arrays"_a, "axis"_a = 0)
  BRAZE_DEFINE(unstack, "x"_a, "axis"_a = 0)
  BRAZE_DEFINE(pad, "x"_a, "widths"_a, "value"_a = 0)
  BRAZE_DEFINE(take, "x"_a, "indices"_a, "axis"_a = nb::none())
  BRAZE_DEFINE(take_along_axis, "x"_a, "indices"_a, "axis"_a = -1)
  BRAZE_DEFINE(put_along_axis, "x"_a, "indices"_a, "values"_a, "axis"_a = -1)
  BRAZE_DEFINE(slice, "x"_a, "starts"_a, "axes"_a, "shape"_a)
  BRAZE_DEFINE(slice_update, "x"_a, "update"_a, "starts"_a, "axes"_a)
  module
      .def(
          "split",
          [](const NdArray& x, nb::handle cuts, int axis) {
            if (is_sequence(cuts)) return split(x, to_sizes(cuts), axis);
            return split(
                x, static_cast<int>(std::clamp<int64_t>(to_size(cuts).read(), 0, INT32_MAX)), axis);
          },
          "x"_a, "indices_or_sections"_a, "axis"_a = 0)
      .def(
          "reshape",
          [](const NdArray& x, const Sizes& shape, std::optional<bool>) {
            return reshape(x, shape);
          },
          "x"_a, "shape"_a, "copy"_a = nb::none())
      .def("_broadcast_arrays", broadcast_arrays)
      .def("_nonzero", nonzero)
      .def("_full", [](const Sizes& shape, const NdArray& value) { return full(shape, value); })
      .def("_arange", arange)
      .def("_linspace", linspace)
      .def("_eye", eye);
}

void define_statistics(nb::module_& module) {
#define BRAZE_REDUCTION(name) BRAZE_DEFINE(name, "x"_a, "axis"_a = nb::none(), "keepdims"_a = false)
#define BRAZE_RUNNING(name) \
  BRAZE_DEFINE(name, "x"_a, "axis"_a = nb::none(), "reverse"_a = false, "inclusive"_a = true)
  BRAZE_REDUCTIONS(BRAZE_REDUCTION)
  BRAZE_REDUCTION(argmax)
  BRAZE_REDUCTION(argmin)
  BRAZE_RUNNING_FOLDS(BRAZE_RUNNING)
  BRAZE_DEFINE(var, "x"_a, "axis"_a = nb::none(), "keepdims"_a = false, "correction"_a = 0)
  module.def("std", stddev, "x"_a, "axis"_a = nb::none(), "keepdims"_a = false, "correction"_a = 0);
  BRAZE_DEFINE(partition, "x"_a, "kth"_a, "axis"_a = -1)
  BRAZE_DEFINE(argpartition, "x"_a, "kth"_a, "axis"_a = -1)
  for (auto [name, order] : {std::pair("sort", &sort), std::pair("argsort", &argsort)}) {
    module.def(
        name,
        [f = order](const NdArray& x, int axis, bool descending, bool) {
          return f(x, axis, descending);
        },
        "x"_a, "axis"_a = -1, "descending"_a = false, "stable"_a = true);
  }
  module.def("_diff", diff).def("_searchsorted", searchsorted).def("_unique_all", unique_all);
}

void define_layers(nb::module_& module) {
  BRAZE_DEFINE(matmul, "x1"_a, "x2"_a)
  BRAZE_DEFINE(vecdot, "x1"_a, "x2"_a, "axis"_a = -1)
  BRAZE_DEFINE(softmax, "x"_a, "axis"_a = -1)
  BRAZE_DEFINE(log_softmax, "x"_a, "axis"_a = -1)
  BRAZE_DEFINE(rms_norm, "x"_a, "weight"_a = nb::none(), "eps"_a = 1e-5)
  BRAZE_DEFINE(layer_norm, "x"_a, "weight"_a = nb::none(), "bias"_a = nb::none(), "eps"_a = 1e-5)
  BRAZE_DEFINE(rope, "x"_a, "dims"_a, "traditional"_a = false, "base"_a = 10000, "scale"_a = 1,
               "offset"_a = 0)
  BRAZE_DEFINE(scaled_dot_product_attention, "q"_a, "k"_a, "v"_a, "scale"_a = nb::none(),
               "mask"_a = nb::none(), "causal"_a = false)
  module
      .def(
          "conv",
          [](const NdArray& x, const NdArray& weight, const Axes& stride, const Axes& padding,
             const Axes& dilation,
             int64_t groups) { return conv(x, weight, *stride, *padding, *dilation, groups); },
          "x"_a, "weight"_a, "stride"_a = 1, "padding"_a = 0, "dilation"_a = 1, "groups"_a = 1)
      .def("_tensordot", tensordot)
      .def("_einsum", einsum)
      .def("_custom", custom);

#define BRAZE_CODES "group_size"_a = 64, "bits"_a = 4
  BRAZE_DEFINE(quantize, "w"_a, BRAZE_CODES)
  BRAZE_DEFINE(dequantize, "w"_a, "scales"_a, "biases"_a, BRAZE_CODES)
  BRAZE_DEFINE(quantized_matmul, "x"_a, "w"_a, "scales"_a, "biases"_a, "transpose"_a = true,
               BRAZE_CODES)
  BRAZE_DEFINE(gather_qmm, "x"_a, "w"_a, "scales"_a, "biases"_a, "lhs_indices"_a = nb::none(),
               "rhs_indices"_a = nb::none(), "transpose"_a = true, BRAZE_CODES)
}

void define_random(nb::module_& module) {
  auto key = "key"_a.none();
  module.def("_key", nd::random::key)
      .def("_split_key", nd::random::split)
      .def("_bits", nd::random::bits, "shape"_a, "dtype"_a, key)
      .def("_uniform", nd::random::uniform, "low"_a, "high"_a, "shape"_a, "dtype"_a, key)
      .def("_randint", nd::random::randint, "low"_a, "high"_a, "shape"_a, "dtype"_a, key)
      .def("_normal", nd::random::normal, "shape"_a, "dtype"_a, key)
      .def("_gumbel", nd::random::gumbel, "shape"_a, "dtype"_a, key)
      .def("_bernoulli", nd::random::bernoulli, "p"_a, "shape"_a.none(), key)
      .def("_categorical", nd::random::categorical, "logits"_a, "axis"_a, key)
      .def("_permutation", nd::random::permutation, "count"_a, key);
}

}  // namespace

void define_functions(nb::module_& module) {
  define_elementwise(module);
  define_movement(module);
  define_statistics(module);
  define_layers(module);
  define_random(module);
  module
      .def("_load",
           [](const std::filesystem::path& path) {
             auto [arrays, metadata] = load(path);
             return std::pair(arrays, metadata);
           })
      .def("_save", [](const std::filesystem::path& path, decltype(Safetensors::arrays) arrays,
                       decltype(Safetensors::metadata) metadata) {
        save(path, {std::move(arrays), std::move(metadata)});
      });
}

}  // namespace braze::python
