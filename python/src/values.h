// Between Python objects and a model's values. All of it needs the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include "braze/session.h"

namespace braze::python {

namespace nb = nanobind;

/// Must come before the rest.
void import_numpy();

/// `object` as a value for `port`. The session checks it: only what has no dtype of its own, such
/// as a list, takes the port's. The result may refer to objects that this adds to `kept`.
Value to_value(nb::handle object, const Port& port, std::vector<nb::object>& kept);

/// NumPy arrays that share the value's memory, in a list or dictionaries as its form has it.
nb::object to_python(const Value& value);

/// `text`, with any bytes that are not UTF-8 escaped.
nb::object to_python(std::string_view text);

}  // namespace braze::python
