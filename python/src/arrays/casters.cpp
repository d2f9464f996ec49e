#include "casters.h"

#include "../gil.h"

namespace braze::python {
namespace {

bool is_list(nb::handle object) {
  return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr());
}

bool is_lazy(nb::handle object) {
  return nb::isinstance(object, nb::type<NdArray>()) || nb::isinstance<OpenSize>(object);
}
bool has_dtype(nb::handle object) {
  return !PyFloat_CheckExact(object.ptr()) && !PyLong_Check(object.ptr());
}

/// Whether anything in the nested lists `object` passes `test`.
bool holds(nb::handle object, bool (*test)(nb::handle), int depth = 0) {
  constexpr int kDeepest = 64;  // NumPy refuses more.
  if (!is_list(object)) return test(object);
  if (depth == kDeepest) return false;
  for (nb::handle item : object) {
    if (holds(item, test, depth + 1)) return true;
  }
  return false;
}

NdArray from_integer(nb::handle number) {
  if (int64_t value = 0; nb::try_cast(number, value)) return value;
  if (uint64_t value = 0; nb::try_cast(number, value)) return value;
  return static_cast<double>(nb::float_(number));
}

NdArray as_it_is(nb::handle object, std::optional<DType> dtype) {
  if (nb::isinstance(object, nb::type<NdArray>())) return *nb::inst_ptr<NdArray>(object);
  if (PyFloat_CheckExact(object.ptr())) return PyFloat_AS_DOUBLE(object.ptr());
  if (PyBool_Check(object.ptr())) return object.ptr() == Py_True;
  if (PyLong_Check(object.ptr())) return from_integer(object);
  if (nb::isinstance<OpenSize>(object)) return nb::inst_ptr<OpenSize>(object)->size;
  for (const auto& [argument, array] : traced_arguments()) {
    if (argument.is(object)) return array;
  }
  if (holds(object, is_lazy)) {
    NdArrays items;
    for (nb::handle item : object) items.push_back(to_lazy(item, dtype));
    return nd::stack(items);
  }
  std::vector<nb::object> kept;
  NdArray copy = to_array(object, is_list(object) ? dtype : std::nullopt, kept).clone();
  bool has_python_floats = !dtype && copy.dtype() == DType::F64 && !holds(object, has_dtype);
  return has_python_floats ? nd::astype(copy, DType::F32) : copy;
}

}  // namespace

std::vector<std::pair<nb::handle, NdArray>>& traced_arguments() {
  thread_local std::vector<std::pair<nb::handle, NdArray>> arguments;
  return arguments;
}

NdArray to_lazy(nb::handle object, std::optional<DType> dtype) {
  NdArray x = as_it_is(object, dtype);
  return dtype ? nd::astype(x, *dtype) : x;
}

bool is_sequence(nb::handle object) {
  return is_list(object) || nb::cast<int>(nb::getattr(object, "ndim", nb::int_(0))) > 0;
}

nd::Size to_size(nb::handle object) {
  if (nb::isinstance<OpenSize>(object)) return nb::inst_ptr<OpenSize>(object)->size;
  if (nb::isinstance(object, nb::type<NdArray>())) return nd::Size(*nb::inst_ptr<NdArray>(object));
  Py_ssize_t number = PyNumber_AsSsize_t(object.ptr(), nullptr);
  if (PyErr_Occurred()) throw nb::python_error();
  return number;
}

nd::Sizes to_sizes(nb::handle object) {
  if (!is_sequence(object)) return {to_size(object)};
  nd::Sizes sizes;
  for (nb::handle item : object) sizes.push_back(to_size(item));
  return sizes;
}

nd::Axes to_axes(nb::handle object) {
  if (object.is_none()) return {};
  Extents axes;
  for (const nd::Size& axis : to_sizes(object)) axes.push_back(axis.read());
  return axes;
}

nb::object from_size(const nd::Size& size) {
  return size.source() ? nb::cast(OpenSize{size}) : nb::int_(size.read());
}

nb::object from_sizes(const nd::Sizes& sizes) {
  nb::list items;
  for (const nd::Size& size : sizes) items.append(from_size(size));
  return nb::tuple(items);
}

nb::object from_dtype(const DType& dtype) { return nb::borrow(describe(dtype)); }

void evaluate(const NdArrays& arrays) {
  WithoutGil others_may_run;
  nd::eval(arrays, check_signals);
}

}  // namespace braze::python
