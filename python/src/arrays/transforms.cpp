// `compile`, and the flat forms of the functions that take functions.
#include <nanobind/stl/function.h>

#include <algorithm>
#include <utility>

#include "../gil.h"
#include "structure.h"

namespace braze::python {
namespace {

using namespace nb::literals;

std::pair<NdArrays, Structure> take_apart(nb::handle tree, bool takes_numbers) {
  std::vector<nb::handle> leaves;
  Structure structure(tree, leaves, takes_numbers);
  NdArrays arrays;
  for (nb::handle leaf : leaves) arrays.push_back(to_lazy(leaf));
  return {arrays, structure};
}

/// Shows `leaves` in `traced_arguments` for as long as it lives.
class ShownArguments {
 public:
  ShownArguments(const std::vector<nb::handle>& leaves, const NdArrays& arrays) {
    for (size_t i = 0; i < leaves.size(); ++i)
      traced_arguments().emplace_back(leaves[i], arrays[i]);
  }
  ~ShownArguments() {
    traced_arguments().erase(traced_arguments().begin() + count_, traced_arguments().end());
  }

 private:
  int64_t count_ = std::ssize(traced_arguments());
};

/// The compilations of one function, for each structure of its arguments. The GIL guards it.
class Compiled {
 public:
  /// `call` holds the positional arguments and those by name.
  nb::object operator()(nb::handle function, const nb::tuple& call) {
    if (nd::is_tracing()) return function(*call[0], **call[1]);
    std::vector<nb::handle> leaves;
    std::shared_ptr<Entry> entry = entry_for(Structure(call, leaves, false));
    std::vector<nb::object> kept;
    NdArrays arguments;
    arguments.reserve(leaves.size());
    for (nb::handle leaf : leaves) {
      // NumPy's memory is read where it lies, since no step will refer to it.
      arguments.push_back(leaf.type().is(nb::type<NdArray>()) ? to_lazy(leaf)
                                                              : NdArray(to_array(leaf, {}, kept)));
    }
    auto trace = [&](const NdArrays& parameters) {
      nb::gil_scoped_acquire gil;
      ShownArguments shown(leaves, arguments);
      nb::object traced = entry->arguments.build(parameters);
      auto [arrays, structure] = take_apart(function(*traced[0], **traced[1]), false);
      auto known = std::ranges::find(entry->results, structure);
      if (known == entry->results.end()) known = entry->results.insert(known, structure);
      return nd::Compilations::Results{arrays, static_cast<int>(known - entry->results.begin())};
    };
    nd::Compilations::Results results;
    {
      WithoutGil others_may_run;
      results = entry->compilations.call(arguments, std::ref(trace), check_signals);
    }
    return entry->results[results.note].build(results.arrays);
  }

  // A constant may be the very object that holds the compiled function.
  static int traverse(PyObject* self, visitproc visit, void* arg) {
    Py_VISIT(Py_TYPE(self));
    if (!nb::inst_ready(self)) return 0;
    for (const std::shared_ptr<Entry>& entry : nb::inst_ptr<Compiled>(self)->entries_) {
      if (int stop = entry->arguments.traverse(visit, arg)) return stop;
      for (const Structure& results : entry->results) {
        if (int stop = results.traverse(visit, arg)) return stop;
      }
    }
    return 0;
  }

  static int clear(PyObject* self) {
    std::exchange(nb::inst_ptr<Compiled>(self)->entries_, {});
    return 0;
  }

 private:
  struct Entry {
    Structure arguments;
    std::vector<Structure> results{};
    nd::Compilations compilations{};
  };

  std::shared_ptr<Entry> entry_for(Structure arguments) {
    constexpr size_t kMostEntries = 64;
    // Comparing constants runs Python code, and so perhaps other threads.
    for (size_t i = entries_.size(); i-- > 0;) {
      if (std::shared_ptr<Entry> entry = entries_[i]; entry->arguments == arguments) return entry;
    }
    arguments.require_hashable();
    std::shared_ptr<Entry> entry(new Entry{std::move(arguments)});
    std::shared_ptr<Entry> oldest = entries_.size() == kMostEntries ? entries_.front() : nullptr;
    if (oldest) entries_.erase(entries_.begin());
    return entries_.emplace_back(entry);
  }

  std::vector<std::shared_ptr<Entry>> entries_;
};

}  // namespace

void define_transforms(nb::module_& module) {
  nb::class_<Structure>(module, "_Structure")
      .def("build", [](const Structure& self,
                       const NdArrays& leaves) { return nb::borrow<nb::any>(self.build(leaves)); })
      .def("constants", &Structure::constants)
      .def("matches", &Structure::operator==);
  static PyType_Slot slots[] = {{Py_tp_traverse, reinterpret_cast<void*>(Compiled::traverse)},
                                {Py_tp_clear, reinterpret_cast<void*>(Compiled::clear)},
                                {}};
  nb::class_<Compiled>(module, "_Compiled", nb::type_slots(slots))
      .def(nb::init<>())
      .def("call", &Compiled::operator());
  module.def("_take_apart", take_apart, "tree"_a.none(), "takes_numbers"_a)
      .def(
          "eval", [](const nb::args& trees) { evaluate(take_apart(trees, false).first); },
          "Computes all the arrays in these lists and dictionaries together.")
      .def("_explain", nd::explain)
      .def("_cond", nd::cond)
      .def("_while_loop", nd::while_loop)
      .def("_value_and_grad", nd::value_and_grad)
      .def("_vmap", nd::vmap);
}

}  // namespace braze::python
