// Between Python objects and a model's values. All of it needs the GIL.
#pragma once

#include "braze/session.h"
#include "numpy.h"

namespace braze::python {

/// `object` as a value for `port`. The session checks it: only what has no dtype of its own, such
/// as a list, takes the port's. The result may refer to objects that this adds to `kept`.
Value to_value(nb::handle object, const Port& port, std::vector<nb::object>& kept);

/// NumPy arrays that share the value's memory, in a list or dictionaries as its form has it.
nb::object to_python(const Value& value);

}  // namespace braze::python
