#include "structure.h"

#include <algorithm>
#include <bit>

namespace braze::python {
namespace {

bool are_same(nb::handle a, nb::handle b) {
  if (a.is(b)) return true;
  if (!a.type().is(b.type())) return false;
  if (!PyFloat_Check(a.ptr())) return a.equal(b);
  return std::bit_cast<uint64_t>(PyFloat_AS_DOUBLE(a.ptr())) ==
         std::bit_cast<uint64_t>(PyFloat_AS_DOUBLE(b.ptr()));
}

}  // namespace

Structure::Structure(nb::handle tree, std::vector<nb::handle>& leaves, bool takes_numbers) {
  constexpr size_t kFewParts = 16;
  parts_.reserve(kFewParts);
  add(tree, leaves, takes_numbers, 0);
}

void Structure::add(nb::handle tree, std::vector<nb::handle>& leaves, bool takes_numbers,
                    int depth) {
  constexpr int kDeepest = 100;
  if (depth > kDeepest) throw Error("lists and dictionaries nest more than 100 deep");
  PyObject* object = tree.ptr();
  if (PyTuple_Check(object) || PyList_Check(object)) {
    bool is_named =
        PyTuple_Check(object) && !PyTuple_CheckExact(object) && nb::hasattr(tree, "_fields");
    auto count = static_cast<size_t>(PySequence_Fast_GET_SIZE(object));
    parts_.push_back({is_named               ? Kind::NamedTuple
                      : PyList_Check(object) ? Kind::List
                                             : Kind::Tuple,
                      count, is_named ? nb::borrow(tree.type()) : nb::object()});
    for (size_t i = 0; i < count; ++i)
      add(PySequence_Fast_GET_ITEM(object, i), leaves, takes_numbers, depth + 1);
  } else if (PyDict_Check(object)) {
    parts_.push_back({Kind::Dict, nb::len(tree)});
    for (auto [key, value] : nb::borrow<nb::dict>(tree)) {
      parts_.push_back({Kind::Key, 0, nb::borrow(key)});
      add(value, leaves, takes_numbers, depth + 1);
    }
  } else {
    bool is_number = PyLong_Check(object) || PyFloat_CheckExact(object);
    bool is_leaf = tree.type().is(nb::type<NdArray>()) ||
                   (is_number ? takes_numbers : is_tensor(tree) || nb::isinstance<OpenSize>(tree));
    parts_.push_back(is_leaf ? Part{Kind::Leaf} : Part{Kind::Constant, 0, nb::borrow(tree)});
    if (is_leaf) leaves.push_back(tree);
  }
}

nb::object Structure::build(const NdArrays& leaves) const {
  if (std::ranges::count(parts_, Kind::Leaf, &Part::kind) != std::ssize(leaves))
    throw Error("there are too many or too few arrays for their lists and dictionaries");
  const Part* part = parts_.data();
  const NdArray* leaf = leaves.data();
  return build(part, leaf);
}

nb::object Structure::build(const Part*& part, const NdArray*& leaf) const {
  const auto& [kind, count, object] = *part++;
  if (kind == Kind::Leaf) return nb::cast(*leaf++, nb::rv_policy::copy);
  if (kind == Kind::Constant || kind == Kind::Key) return object;
  if (kind == Kind::Dict) {
    nb::dict items;
    for (size_t i = 0; i < count; ++i) {
      nb::object key = build(part, leaf);
      items[key] = build(part, leaf);
    }
    return items;
  }
  nb::list items;
  for (size_t i = 0; i < count; ++i) items.append(build(part, leaf));
  return kind == Kind::List ? items : kind == Kind::Tuple ? nb::tuple(items) : object(*items);
}

bool Structure::operator==(const Structure& other) const {
  return std::ranges::equal(parts_, other.parts_, [](const Part& a, const Part& b) {
    return a.kind == b.kind && a.count == b.count && are_same(a.object, b.object);
  });
}

std::vector<nb::object> Structure::constants() const {
  std::vector<nb::object> found;
  for (const Part& part : parts_) {
    if (part.kind == Kind::Constant) found.push_back(part.object);
  }
  return found;
}

int Structure::traverse(visitproc visit, void* arg) const {
  for (const Part& part : parts_) Py_VISIT(part.object.ptr());
  return 0;
}

void Structure::require_hashable() const {
  for (const nb::object& constant : constants()) {
    if (PyObject_Hash(constant.ptr()) != -1) continue;
    PyErr_Clear();
    throw Error(std::string("a compiled function cannot take a ") +
                nb::inst_name(constant).c_str() + ", which is neither an array nor hashable");
  }
}

}  // namespace braze::python
