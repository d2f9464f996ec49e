#include "values.h"

namespace braze::python {
namespace {

Value convert(nb::handle object, const Port& port, std::vector<nb::object>& kept) {
  if (object.is_none()) return {};
  Value value(Form::Tensor, {});
  if (PyDict_Check(object.ptr())) {
    auto items = nb::borrow<nb::dict>(object);
    value = {
        Form::Map,
        {to_array(items.keys(), port.key_dtype, kept), to_array(items.values(), port.dtype, kept)}};
  } else if (port.form == Form::Sequence &&
             (PyList_Check(object.ptr()) || PyTuple_Check(object.ptr()))) {
    value.form = Form::Sequence;
    for (nb::handle item : object) value.parts.push_back(to_array(item, port.dtype, kept));
  } else {
    value.parts.push_back(to_array(object, port.dtype, kept));
  }
  return value;
}

nb::list to_list(const Array& array) { return nb::list(from_array(array).attr("tolist")()); }

nb::dict zip(const nb::list& keys, const nb::list& values) {
  nb::dict items;
  for (size_t i = 0; i < keys.size(); ++i) items[keys[i]] = values[i];
  return items;
}

}  // namespace

Value to_value(nb::handle object, const Port& port, std::vector<nb::object>& kept) {
  auto located = [&](const char* cause) {
    return Error("input \"" + port.name + "\": expected " + port.type + ", but " + cause);
  };
  try {
    return convert(object, port, kept);
  } catch (const Error& error) {
    throw located(error.what());
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    throw located((std::string("NumPy says: ") + nb::str(error.value()).c_str()).c_str());
  }
}

nb::object to_python(const Value& value) {
  const std::vector<Array>& parts = value.parts;
  switch (value.form) {
    case Form::None: break;
    case Form::Tensor: return from_array(parts[0]);
    case Form::Map: return zip(to_list(parts[0]), to_list(parts[1]));
    case Form::Sequence: {
      nb::list tensors;
      for (const Array& part : parts) tensors.append(from_array(part));
      return tensors;
    }
    case Form::Maps: {
      nb::list keys = to_list(parts[0]);
      nb::list maps;
      for (nb::handle row : to_list(parts[1])) maps.append(zip(keys, nb::borrow<nb::list>(row)));
      return maps;
    }
  }
  return nb::none();
}

}  // namespace braze::python
