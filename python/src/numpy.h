// Between NumPy's arrays, or what can become one, and Braze's. All of it needs the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "braze/array.h"

namespace braze::python {

namespace nb = nanobind;

/// Must come before the rest.
void import_numpy();

nb::handle describe(DType dtype);
DType to_dtype(nb::handle like);

/// Whether `object` is an array or a scalar of NumPy's, or has DLPack's interface.
bool is_tensor(nb::handle object);

/// Only what has no dtype of its own, such as a list, takes the `wanted` one. The result may refer
/// to objects that this adds to `kept`.
Array to_array(nb::handle object, std::optional<DType> wanted, std::vector<nb::object>& kept);

/// It shares the memory.
nb::object from_array(const Array& array, bool is_writable = true);

/// `text`, with any bytes that are not UTF-8 escaped.
nb::object to_python(std::string_view text);

}  // namespace braze::python
