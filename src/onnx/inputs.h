// The model's inputs as inputs of the graph, and the graph's specialisation to an example of them.
#pragma once

#include <set>

#include "onnx/import.h"
#include "onnx/region.h"

namespace braze::onnx {

/// The model's inputs, by position, whose elements or whose shapes come from the example. It is
/// thrown to start the import again with these too.
struct Pins {
  std::set<int> values;
  std::set<int> shapes;
  bool ignores_names = false;  ///< Whether sizes of one name may differ.
};

/// A constant is needed, but the value changes from one trip of a loop to the next.
struct VariesInLoop : Error {
  using Error::Error;
};

class Inputs {
 public:
  /// Adds the inputs of `model` to `graph`, and describes them in `interface`.
  Inputs(const GraphDef& model, std::optional<Feeds> example, const Pins& pins, Graph& graph,
         Interface& interface);

  /// One for each input of the model.
  const Traceds& values() const { return values_; }

  /// The elements of `x`, or the value of `size`, for all feeds that fit the interface. If those
  /// depend on the feeds, these narrow the interface, or throw `Pins` or `NeedsExample`.
  Array settle(const Region& region, Tensor x);
  int64_t settle(const Region& region, const Dim& size);

 private:
  Traced add(int input, const Pins& pins);
  Type type_of(const DeclaredType& declared, const Array* example, bool pinned);
  Dim symbol_for(const std::string& name, int64_t example);
  Tensor add_part(int input, const Type& type);
  const Value& example_of(int input, std::string_view need) const;

  const GraphDef& model_;
  std::optional<Feeds> example_;
  bool ignores_names_;
  Graph& graph_;
  Interface& interface_;
  Traceds values_;
  std::vector<int> owners_;             ///< The model's input that each of the graph's is part of.
  std::map<std::string, Dim> named_;    ///< The symbol that a size of this name is guessed to be.
  std::vector<int64_t> example_sizes_;  ///< Of each symbol.
  int symbols_bound_ = 0;
};

}  // namespace braze::onnx
