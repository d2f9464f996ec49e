#include "numpy.h"

#include <nanobind/ndarray.h>

// NumPy's own API, since going through the buffer protocol would double the time of a small run.
#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>

#include "braze/error.h"

namespace braze::python {
namespace {

nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

PyArrayObject* as_numpy(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

nb::object numpy(const char* function) { return nb::module_::import_("numpy").attr(function); }

/// NumPy's description of each dtype that has been used. They live as long as the process.
std::vector<PyArray_Descr*>& descriptions() {
  static std::vector<PyArray_Descr*> known(dtypes().size());
  return known;
}

DType find_dtype(PyArray_Descr* description) {
  auto known = std::ranges::find_if(descriptions(), [&](const PyArray_Descr* other) {
    return other != nullptr && other->type_num == description->type_num;
  });
  if (known != descriptions().end()) return static_cast<DType>(known - descriptions().begin());
  if (std::string_view("USTO").find(description->kind) != std::string_view::npos) {
    return DType::String;
  }
  std::string name =
      nb::str(nb::handle(reinterpret_cast<PyObject*>(description)).attr("name")).c_str();
  auto row = std::ranges::find(dtypes(), name, &DTypeInfo::numpy);
  if (row == dtypes().end()) throw Error("got the dtype " + name + ", which Braze does not have");
  describe(row->dtype);
  return row->dtype;
}

std::string to_text(nb::handle item) {
  if (nb::isinstance<nb::str>(item)) {
    return to_text(checked(PyUnicode_AsEncodedString(item.ptr(), "utf-8", "surrogateescape")));
  }
  if (!nb::isinstance<nb::bytes>(item)) {
    throw Error(std::string("got an object of the type ") + nb::inst_name(item).c_str());
  }
  auto bytes = nb::borrow<nb::bytes>(item);
  return {bytes.c_str(), bytes.size()};
}

/// A list or a number as an array, of `wanted` unless that would change its kind for the worse.
nb::object from_untyped(nb::handle object, std::optional<DType> wanted) {
  if (wanted == DType::String) return numpy("asarray")(object, describe(*wanted));
  nb::object natural = numpy("asarray")(object);
  if (!wanted) return natural;
  std::string_view convertible = *wanted == DType::Bool ? "b"
                                 : is_integer(*wanted)  ? "biu"
                                                        : "biuf";
  bool converts =
      PyArray_SIZE(as_numpy(natural)) == 0 ||
      convertible.find(PyArray_DESCR(as_numpy(natural))->kind) != std::string_view::npos;
  if (!converts) return natural;
  // From Python's integers, since NumPy checks their range but wraps those of an array.
  nb::object source = is_integer(*wanted) ? natural.attr("tolist")() : natural;
  return numpy("asarray")(source, describe(*wanted)).attr("reshape")(natural.attr("shape"));
}

nb::object to_numpy(nb::handle object, std::optional<DType> wanted) {
  if (PyArray_Check(object.ptr())) return nb::borrow(object);
  if (nb::hasattr(object, "__dlpack__")) return numpy("from_dlpack")(object);
  if (nb::hasattr(object, "__array__")) return numpy("asarray")(object);
  return from_untyped(object, wanted);
}

/// NumPy cannot take a DLPack tensor of bf16.
std::optional<Array> from_bfloat_tensor(nb::handle object) {
  if (PyArray_Check(object.ptr())) return {};
  auto tensor = std::make_shared<nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>>();
  if (!nb::try_cast(object, *tensor) ||
      tensor->dtype().code != static_cast<uint8_t>(nb::dlpack::dtype_code::Bfloat)) {
    return {};
  }
  return Array(DType::BF16, {tensor->shape_ptr(), tensor->shape_ptr() + tensor->ndim()},
               tensor->data(), tensor);
}

constexpr const char* kResult = "braze.result";

/// The result with room that the NumPy `array` was made from, if it still shows just that.
const Array* find_result(nb::handle array) {
  PyObject* base = PyArray_BASE(as_numpy(array));
  if (PyCapsule_IsValid(base, kResult) == 0) return nullptr;
  const auto* result = static_cast<const Array*>(PyCapsule_GetPointer(base, kResult));
  auto axes = static_cast<size_t>(PyArray_NDIM(as_numpy(array)));
  bool is_same =
      find_dtype(PyArray_DESCR(as_numpy(array))) == result->dtype() &&
      std::ranges::equal(std::span(PyArray_DIMS(as_numpy(array)), axes), result->shape()) &&
      std::ranges::equal(std::span(PyArray_STRIDES(as_numpy(array)), axes), result->strides());
  return is_same ? result : nullptr;
}

template <class T>
nb::capsule capsule_of(const T& held, const char* name) {
  return {new T(held), name, [](void* copy) noexcept { delete static_cast<T*>(copy); }};
}

}  // namespace

void import_numpy() {
  if (_import_array() < 0) throw nb::python_error();
}

nb::handle describe(DType dtype) {
  PyArray_Descr*& known = descriptions()[static_cast<size_t>(dtype)];
  if (known == nullptr) {
    if (dtype == DType::BF16 || info(dtype).kind == DKind::Coded) nb::module_::import_("ml_dtypes");
    nb::object description = numpy("dtype")(to_python(info(dtype).numpy));
    known = reinterpret_cast<PyArray_Descr*>(description.release().ptr());
  }
  return reinterpret_cast<PyObject*>(known);
}

DType to_dtype(nb::handle like) {
  PyArray_Descr* description = nullptr;
  if (PyArray_DescrConverter(like.ptr(), &description) == 0) throw nb::python_error();
  nb::object owner = nb::steal(reinterpret_cast<PyObject*>(description));
  return find_dtype(description);
}

bool is_tensor(nb::handle object) {
  return PyArray_Check(object.ptr()) || PyArray_IsScalar(object.ptr(), Generic) ||
         (!PyType_Check(object.ptr()) && nb::hasattr(object, "__dlpack__"));
}

Array to_array(nb::handle object, std::optional<DType> wanted, std::vector<nb::object>& kept) {
  if (auto tensor =
          wanted.value_or(DType::BF16) == DType::BF16 ? from_bfloat_tensor(object) : std::nullopt)
    return *tensor;
  nb::object array = to_numpy(object, wanted);
  if (const Array* result = find_result(array)) return *result;
  DType dtype = find_dtype(PyArray_DESCR(as_numpy(array)));
  const npy_intp* sizes = PyArray_DIMS(as_numpy(array));
  Extents shape(sizes, sizes + PyArray_NDIM(as_numpy(array)));
  if (dtype == DType::String) {
    if (wanted.value_or(dtype) != dtype) throw Error("got strings or other objects");
    std::vector<std::string> strings;
    for (nb::handle item : array.attr("flat")) strings.push_back(to_text(item));
    return Array::of_strings(std::move(strings), std::move(shape));
  }
  if (!PyArray_ISCARRAY_RO(as_numpy(array))) {
    array = numpy("array")(array, describe(dtype), nb::arg("order") = "C");
  }
  return {dtype, std::move(shape), PyArray_DATA(as_numpy(kept.emplace_back(std::move(array))))};
}

nb::object from_array(const Array& array, bool is_writable) {
  bool has_room = !array.room().empty();
  bool is_text = array.dtype() == DType::String;
  auto* description = reinterpret_cast<PyArray_Descr*>(describe(array.dtype()).inc_ref().ptr());
  nb::object result = checked(PyArray_NewFromDescr(
      &PyArray_Type, description, array.rank(), array.shape().data(),
      has_room ? array.strides().data() : nullptr, is_text ? nullptr : array.data(),
      is_text || has_room || !is_writable ? 0 : NPY_ARRAY_WRITEABLE, nullptr));
  if (is_text) {
    auto** items = static_cast<PyObject**>(PyArray_DATA(as_numpy(result)));
    for (int64_t i = 0; i < array.size(); ++i)
      items[i] = to_python(array.string(i)).release().ptr();
  } else if (array.data() != nullptr) {
    nb::capsule base = has_room ? capsule_of(array, kResult) : capsule_of(array.owner(), nullptr);
    PyArray_SetBaseObject(as_numpy(result), base.release().ptr());
  }
  return result;
}

nb::object to_python(std::string_view text) {
  return checked(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape"));
}

}  // namespace braze::python
