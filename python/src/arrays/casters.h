// How Python's objects become the arguments of array functions, and their results objects.
#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "../numpy.h"
#include "braze/nd.h"

namespace braze::python {

using nd::NdArray;
using nd::NdArrays;

/// A size that is no `int`, because it may differ in another call.
struct OpenSize {
  nd::Size size;
};

/// The arguments of the compiled functions that this thread is tracing, and their arrays.
std::vector<std::pair<nb::handle, NdArray>>& traced_arguments();

/// A Python number is weak. The elements of anything else that is not Braze's are copied.
NdArray to_lazy(nb::handle object, std::optional<DType> dtype = {});

/// Whether `object` is a list, a tuple, or an array with axes.
bool is_sequence(nb::handle object);

nd::Size to_size(nb::handle object);
nd::Sizes to_sizes(nb::handle object);
nd::Axes to_axes(nb::handle object);
nb::object from_size(const nd::Size& size);
nb::object from_sizes(const nd::Sizes& sizes);
nb::object from_dtype(const DType& dtype);

/// Computes the arrays without the GIL.
void evaluate(const NdArrays& arrays);

void define_open_size(nb::module_& module);
void define_array(nb::module_& module);
void define_functions(nb::module_& module);
void define_transforms(nb::module_& module);

/// A caster of nanobind's, from functions that may throw.
template <class T, T (*read)(nb::handle), nb::object (*write)(const T&) = nullptr>
struct Converter {
  using Value = T;
  template <class U>
  using Cast = nb::detail::movable_cast_t<U>;
  template <class>
  static constexpr bool can_cast() {
    return true;
  }

  bool from_python(nb::handle object, uint32_t, nb::detail::cleanup_list*) noexcept try {
    value = read(object);
    return true;
  } catch (const std::exception&) {
    return false;
  }

  static nb::handle from_cpp(const T& x, nb::rv_policy, nb::detail::cleanup_list*) noexcept try {
    return write(x).release();
  } catch (nb::python_error& error) {
    error.restore();
    return {};
  }

  explicit operator T&() { return *value; }
  explicit operator T&&() { return std::move(*value); }

  std::optional<T> value;
};

}  // namespace braze::python

namespace nanobind::detail {

template <>
struct type_caster<braze::nd::NdArray> : type_caster_base<braze::nd::NdArray> {
  static constexpr auto Name = io_name("numpy.typing.ArrayLike", "braze._arrays.array");

  bool from_python(handle source, uint32_t flags, cleanup_list* cleanup) noexcept try {
    if (source.is_none()) return false;
    if (type_caster_base::from_python(source, flags, cleanup)) return true;
    if (cleanup == nullptr) return false;
    handle made = from_cpp(braze::python::to_lazy(source), rv_policy::move, cleanup);
    cleanup->append(made.ptr());
    return type_caster_base::from_python(made, flags, cleanup);
  } catch (const std::exception&) {
    return false;
  }
};

template <>
struct type_caster<braze::nd::Size>
    : braze::python::Converter<braze::nd::Size, braze::python::to_size, braze::python::from_size> {
  static constexpr auto Name = io_name("typing.SupportsIndex", "int");
};

template <>
struct type_caster<braze::nd::Sizes>
    : braze::python::Converter<braze::nd::Sizes, braze::python::to_sizes,
                               braze::python::from_sizes> {
  static constexpr auto Name = io_name("int | collections.abc.Sequence[int]", "tuple[int, ...]");
};

template <>
struct type_caster<braze::nd::Axes>
    : braze::python::Converter<braze::nd::Axes, braze::python::to_axes> {
  static constexpr auto Name = const_name("int | collections.abc.Sequence[int]");
};

template <>
struct type_caster<braze::DType>
    : braze::python::Converter<braze::DType, braze::python::to_dtype, braze::python::from_dtype> {
  static constexpr auto Name = io_name("numpy.typing.DTypeLike", "numpy.dtype");
};

}  // namespace nanobind::detail
