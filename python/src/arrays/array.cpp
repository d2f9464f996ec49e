// The class of arrays.
#include <nanobind/ndarray.h>
#include <nanobind/stl/string_view.h>

#include "casters.h"

namespace braze::python {
namespace {

using namespace nb::literals;
using Self = const NdArray&;

Array elements_of(Self x) {
  NdArrays held{x};  // Another thread may assign to `x`.
  evaluate(held);
  return held[0].data();
}

nb::object to_numpy(Self x) { return from_array(elements_of(x), false); }

nb::object to_dlpack(Self x, const nb::kwargs& options) {
  // A consumer may write, so it gets a copy unless it asks for none.
  bool may_share = options.contains("copy") && options["copy"].is(nb::bool_(false));
  auto* data = new Array(may_share ? elements_of(x) : elements_of(x).clone());
  nb::capsule owner(data, [](void* array) noexcept { delete static_cast<Array*>(array); });
  using Code = nb::dlpack::dtype_code;
  DType dtype = data->dtype();
  if (info(dtype).kind == DKind::Coded) throw nb::buffer_error("DLPack does not have this dtype");
  Code code = dtype == DType::BF16 ? Code::Bfloat
              : is_float(dtype)    ? Code::Float
              : is_signed(dtype)   ? Code::Int
              : is_integer(dtype)  ? Code::UInt
                                   : Code::Bool;
  std::vector<size_t> shape(data->shape().begin(), data->shape().end());
  nb::ndarray<nb::array_api> tensor(
      data->data(), shape.size(), shape.data(), owner, nullptr,
      {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * size_of(dtype)), 1});
  nb::object version =
      options.contains("max_version") ? nb::object(options["max_version"]) : nb::none();
  return nb::cast(tensor).attr("__dlpack__")("max_version"_a = version);
}

nd::Subscript to_subscript(nb::handle item) {
  if (item.is_none()) return nd::NewAxis();
  if (item.ptr() == Py_Ellipsis) return nd::Ellipsis();
  if (!PySlice_Check(item.ptr())) {
    bool is_empty_list = PyList_Check(item.ptr()) && nb::len(item) == 0;
    return to_lazy(item, is_empty_list ? std::optional(DType::I64) : std::nullopt);
  }
  auto end = [&](const char* name) {
    return item.attr(name).is_none() ? std::nullopt : std::optional(to_size(item.attr(name)));
  };
  return nd::Slice{end("start"), end("stop"), end("step").value_or(1).read()};
}

nd::Subscripts to_subscripts(nb::handle key) {
  if (!PyTuple_Check(key.ptr())) return {to_subscript(key)};
  nd::Subscripts subscripts;
  for (nb::handle item : key) subscripts.push_back(to_subscript(item));
  return subscripts;
}

std::string to_text(Self x) {
  std::string dtype(info(x.dtype()).numpy);
  if (x.is_traced())
    return "array(traced, ndim=" + std::to_string(x.rank()) + ", dtype=" + dtype + ")";
  nb::object text = nb::module_::import_("numpy").attr("array2string")(
      to_numpy(x), "separator"_a = ", ", "prefix"_a = "array(");
  return "array(" + nb::cast<std::string>(text) + ", dtype=" + dtype + ")";
}

/// Sizes or axes come one by one, or as one list.
nb::handle listed(const nb::args& args) { return args.size() == 1 ? args[0].ptr() : args.ptr(); }

struct Operator {
  std::string name;
  NdArray (*function)(Self, Self);
  bool is_reflected = true;
};

void define_operators(nb::class_<NdArray>& array) {
  const Operator kOperators[] = {
      {"add", nd::add},
      {"sub", nd::subtract},
      {"mul", nd::multiply},
      {"truediv", nd::divide},
      {"floordiv", nd::floor_divide},
      {"mod", nd::remainder},
      {"pow", nd::pow},
      {"matmul", nd::matmul},
      {"and", nd::bitwise_and},
      {"or", nd::bitwise_or},
      {"xor", nd::bitwise_xor},
      {"lshift", nd::bitwise_left_shift},
      {"rshift", nd::bitwise_right_shift},
      {"eq", nd::equal, false},
      {"ne", nd::not_equal, false},
      {"lt", nd::less, false},
      {"le", nd::less_equal, false},
      {"gt", nd::greater, false},
      {"ge", nd::greater_equal, false},
  };
  for (const auto& [name, function, is_reflected] : kOperators) {
    array.def(("__" + name + "__").c_str(), [f = function](Self a, Self b) { return f(a, b); },
              nb::is_operator());
    if (is_reflected)
      array.def(("__r" + name + "__").c_str(), [f = function](Self a, Self b) { return f(b, a); },
                nb::is_operator());
  }
  array.def("__neg__", nd::negative)
      .def("__pos__", nd::positive)
      .def("__abs__", nd::abs)
      .def("__invert__", nd::bitwise_invert);
  array.attr("__hash__") = nb::none();
  array.attr("__array_priority__") = 100;  // So that NumPy's operators give way.
}

}  // namespace

void define_array(nb::module_& module) {
  nb::class_<NdArray> array(module, "array",
                            "An array that is computed when its elements are first needed.");
  array
      .def(nb::new_([](nb::handle values, std::optional<DType> dtype) {
             NdArray x = to_lazy(values, dtype);
             // A copy is another array, even with the same elements.
             if (nb::isinstance(values, nb::type<NdArray>())) return nd::index(x, {});
             return nd::astype(x, nd::result_type({x}));
           }),
           "values"_a, "dtype"_a = nb::none())
      .def_prop_ro("dtype", &NdArray::dtype)
      .def_prop_ro("ndim", &NdArray::rank)
      .def_prop_ro("shape", &NdArray::shape)
      .def_prop_ro("size", &NdArray::size)
      .def_prop_ro("device", &NdArray::device)
      .def_prop_ro("T", [](Self x) { return nd::permute_dims(x); })
      .def_prop_ro("mT", nd::matrix_transpose)
      .def("astype", nd::astype, "dtype"_a)
      .def("reshape",
           [](Self x, const nb::args& shape) { return nd::reshape(x, to_sizes(listed(shape))); })
      .def("transpose",
           [](Self x, const nb::args& axes) {
             return nd::permute_dims(x, axes.empty() ? nd::Axes() : to_axes(listed(axes)));
           })
      .def(
          "to_device",
          [](Self x, std::string_view device, nb::handle) {
            if (device != x.device())
              throw Error("there is no device \"" + std::string(device) + "\"");
            return x;
          },
          "device"_a, "stream"_a = nb::none())
      .def("item", [](Self x) { return nb::borrow<nb::any>(to_numpy(x).attr("item")()); })
      .def("tolist", [](Self x) { return nb::borrow<nb::any>(to_numpy(x).attr("tolist")()); })
      .def("__bool__", [](Self x) { return static_cast<bool>(nb::bool_(to_numpy(x))); })
      .def("__int__", [](Self x) { return nb::int_(to_numpy(x).attr("item")()); })
      .def("__float__", [](Self x) { return nb::float_(to_numpy(x).attr("item")()); })
      .def("__index__", [](Self x) { return nd::Size(x).read(); })
      .def("__len__",
           [](Self x) {
             if (x.rank() == 0) throw nb::type_error("a scalar has no length");
             return x.dim(0).read();
           })
      .def("__iter__",
           [](Self x) {
             return nb::typed<nb::iterator, NdArray>(nb::iter(nb::cast(nd::unstack(x))));
           })
      .def("__repr__", to_text)
      .def("__format__",
           [](Self x, const nb::str& spec) {
             return nb::len(spec) == 0 ? nb::cast(to_text(x))
                                       : to_numpy(x).attr("item")().attr("__format__")(spec);
           })
      .def(
          "__getitem__", [](Self x, nb::handle key) { return nd::index(x, to_subscripts(key)); },
          "key"_a.none())
      .def(
          "__setitem__",
          [](NdArray& x, nb::handle key, nb::handle values) {
            x = nd::assign(x, to_subscripts(key), to_lazy(values, x.dtype()));
          },
          "key"_a.none(), "values"_a)
      .def(
          "__array__",
          [](Self x, nb::handle dtype, nb::handle copy) {
            return nb::module_::import_("numpy").attr("asarray")(to_numpy(x), dtype,
                                                                 "copy"_a = copy);
          },
          "dtype"_a = nb::none(), "copy"_a = nb::none(),
          nb::sig(
              "def __array__(self, dtype: object = None, copy: object = None) -> numpy.ndarray"))
      .def("__dlpack__", to_dlpack)
      .def("__dlpack_device__", [](Self) { return std::pair<int, int>(nb::device::cpu::value, 0); })
      .def(
          "__array_namespace__", [](Self, nb::handle) { return nb::module_::import_("braze"); },
          "api_version"_a = nb::none())
      .def("__reduce__",
           [](Self x) { return nb::make_tuple(nb::type<NdArray>(), nb::make_tuple(to_numpy(x))); });
#define BRAZE_METHOD(name) array.def(#name, nd::name, "axis"_a = nb::none(), "keepdims"_a = false);
  BRAZE_REDUCTIONS(BRAZE_METHOD)
  BRAZE_METHOD(argmax)
  BRAZE_METHOD(argmin)
  define_operators(array);
  module.def(
      "scatter_add",
      [](Self x, nb::handle key, Self values) {
        return nd::scatter_add(x, to_subscripts(key), values);
      },
      "x"_a, "key"_a.none(), "values"_a);
}

}  // namespace braze::python
