#pragma once

#include "casters.h"

namespace braze::python {

/// Nested tuples, lists and dictionaries, with their arrays taken out. Anything else in them is a
/// constant of the structure.
class Structure {
 public:
  /// Adds the arrays in `tree` to `leaves`, and its numbers too if it `takes_numbers`.
  Structure(nb::handle tree, std::vector<nb::handle>& leaves, bool takes_numbers);

  /// The tree with other `leaves`.
  nb::object build(const NdArrays& leaves) const;

  bool operator==(const Structure& other) const;

  /// Throws unless its constants can be relied on not to change.
  void require_hashable() const;

  /// Those that are no keys of dictionaries.
  std::vector<nb::object> constants() const;

  /// As the garbage collector asks.
  int traverse(visitproc visit, void* arg) const;

 private:
  enum class Kind : uint8_t { Leaf, Constant, Key, Tuple, NamedTuple, List, Dict };
  struct Part {
    Kind kind;
    size_t count = 0;
    nb::object object{};  ///< A constant, or the class of a named tuple.
  };

  void add(nb::handle tree, std::vector<nb::handle>& leaves, bool takes_numbers, int depth);
  nb::object build(const Part*& part, const NdArray*& leaf) const;

  std::vector<Part>
      parts_;  ///< Each comes before those in it. A dictionary has keys and values in turn.
};

}  // namespace braze::python
