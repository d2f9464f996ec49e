// Whole-number arithmetic keeps a size open, and anything else reads it as a number.
#include "casters.h"

namespace braze::python {

using namespace nb::literals;
using nd::Size;

void define_open_size(nb::module_& module) {
  using Arithmetic = Size (*)(const Size&, const Size&);
  using Comparison = bool (*)(const Size&, const Size&);
#define BRAZE_OF(op) [](const Size& a, const Size& b) { return a op b; }
  const std::pair<std::string, Arithmetic> kArithmetic[] = {
      {"add", BRAZE_OF(+)}, {"sub", BRAZE_OF(-)}, {"mul", BRAZE_OF(*)}, {"floordiv", BRAZE_OF(/)},
      {"mod", BRAZE_OF(%)}, {"truediv", nullptr}, {"pow", nullptr},     {"and", nullptr},
      {"or", nullptr},      {"lshift", nullptr},  {"rshift", nullptr}};
  const std::pair<std::string, Comparison> kComparisons[] = {
      {"eq", BRAZE_OF(==)}, {"ne", BRAZE_OF(!=)}, {"lt", BRAZE_OF(<)},
      {"le", BRAZE_OF(<=)}, {"gt", BRAZE_OF(>)},  {"ge", BRAZE_OF(>=)}};
#undef BRAZE_OF
  auto number = [](nb::handle x) {
    return nb::isinstance<OpenSize>(x) ? nb::int_(to_size(x).read()) : nb::borrow(x);
  };
  nb::class_<OpenSize> size(module, "Size", "A size in a compiled function, which acts as an int.");
  auto define = [&](const std::string& name, auto exact, bool is_reflected) {
    auto apply = [=](nb::handle self, nb::handle other) {
      if (nb::isinstance(other, nb::type<NdArray>())) return nb::borrow(Py_NotImplemented);
      auto [a, b] = is_reflected ? std::pair(other, self) : std::pair(self, other);
      bool is_whole = PyLong_Check(other.ptr()) || nb::isinstance<OpenSize>(other);
      if (exact && is_whole) return nb::cast(exact(to_size(a), to_size(b)));
      return nb::module_::import_("operator")
          .attr(("__" + name + "__").c_str())(number(a), number(b));
    };
    size.def(((is_reflected ? "__r" : "__") + name + "__").c_str(), apply, "other"_a.none());
  };
  for (const auto& [name, function] : kArithmetic)
    define(name, function, false), define(name, function, true);
  for (const auto& [name, function] : kComparisons) define(name, function, false);
  for (const char* name :
       {"__abs__", "__divmod__", "__format__", "__hash__", "__index__", "__int__", "__pos__",
        "__rdivmod__", "__repr__", "__round__", "bit_length"}) {
    size.def(name, [=](nb::handle self, const nb::args& others) {
      return others.empty() ? number(self).attr(name)()
                            : number(self).attr(name)(number(others[0]));
    });
  }
  size.def("__bool__", [](const OpenSize& self) { return self.size != 0; })
      .def("__neg__", [](const OpenSize& self) { return 0 - self.size; })
      .def(
          "__array__",
          [=](nb::handle self, const nb::args&, const nb::kwargs&) {
            return nb::module_::import_("numpy").attr("asarray")(number(self));
          },
          nb::sig("def __array__(self, *args: object, **kwargs: object) -> numpy.ndarray"));
}

}  // namespace braze::python
