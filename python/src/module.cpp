// braze._core: the C++ API as Python sees it.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "gil.h"
#include "values.h"

namespace braze::python {
namespace {

using namespace nb::literals;

/// A name, whose text lives as long as `kept`: another thread may change the caller's containers.
std::string_view keep_name(nb::handle name, std::vector<nb::object>& kept) {
  std::string_view text;
  if (!nb::try_cast(name, text)) {
    throw Error(std::string("the name of a value must be a str, not ") + nb::repr(name).c_str());
  }
  kept.push_back(nb::borrow(name));
  return text;
}

nb::list run(const Session& session, nb::handle output_names, nb::handle input_feed,
             nb::handle run_options) {
  static const RunOptions kOptions{.poll = check_signals, .grows_in_place = true};
  if (!run_options.is_none()) throw Error("Braze takes no run options");
  if (nb::isinstance<nb::str>(output_names)) throw Error("output_names must be a list, not a str");
  nb::dict items = nb::isinstance<nb::dict>(input_feed)
                       ? nb::borrow<nb::dict>(input_feed)
                       : nb::borrow<nb::dict>(nb::handle(&PyDict_Type)(input_feed));

  std::vector<nb::object> kept;
  std::vector<Feed> feeds;
  kept.reserve(2 * items.size());
  feeds.reserve(items.size());
  for (auto [key, value] : items) {
    const Port& port = session.input(keep_name(key, kept));
    feeds.push_back({port.name, to_value(value, port, kept)});
  }
  std::vector<std::string_view> names;
  if (!output_names.is_none()) {
    for (nb::handle name : output_names) names.push_back(keep_name(name, kept));
  }

  std::vector<Value> values;
  {
    WithoutGil others_may_run;
    values = session.run(std::move(feeds), names, kOptions);
  }
  nb::list results;
  for (const Value& value : values) results.append(to_python(value));
  return results;
}

/// Adds an exception class. A message may quote a file's bytes, so it need not be UTF-8.
template <class Exception>
nb::handle add_exception(nb::module_& module, const std::string& name, nb::handle base) {
  PyObject* type = PyErr_NewException(("braze." + name).c_str(), base.ptr(), nullptr);
  module.attr(name.c_str()) = nb::handle(type);
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Exception& error) {
          std::string_view text = error.what();
          PyErr_SetObject(
              static_cast<PyObject*>(type),
              nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace")).ptr());
        }
      },
      type);
  return type;
}

void define(nb::module_& module) {
  import_numpy();
  module.attr("__version__") = BRAZE_VERSION;
  nb::handle error = add_exception<Error>(module, "Error", PyExc_RuntimeError);
  add_exception<std::logic_error>(module, "InternalError", error);

  nb::class_<Port>(module, "Port")
      .def_ro("name", &Port::name)
      .def_ro("type", &Port::type)
      .def_ro("shape", &Port::shape)
      .def_ro("has_default", &Port::has_default);

  nb::class_<Session>(module, "Session")
      .def(
          "__init__",
          [](Session* self, const nb::bytes& model, int threads, const std::string& target) {
            std::span bytes(static_cast<const std::byte*>(model.data()), model.size());
            WithoutGil others_may_run;
            new (self) Session(bytes, nullptr, {threads, target});
          },
          nb::keep_alive<1, 2>())
      .def("__init__",
           [](Session* self, const std::filesystem::path& model, int threads,
              const std::string& target) {
             WithoutGil others_may_run;
             new (self) Session(model, {threads, target});
           })
      .def("run", run, "output_names"_a.none(), "input_feed"_a, "run_options"_a.none() = nb::none(),
           "Returns the values named by `output_names`, or all outputs if that is None.")
      .def_prop_ro("compilations", &Session::compilations)
      .def_prop_ro("_inputs", &Session::inputs, nb::rv_policy::copy)
      .def_prop_ro("_outputs", &Session::outputs, nb::rv_policy::copy);
}

}  // namespace
}  // namespace braze::python

NB_MODULE(_core, module) { braze::python::define(module); }
