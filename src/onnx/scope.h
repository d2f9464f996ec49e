#pragma once

#include <unordered_map>

#include "onnx/inputs.h"

namespace braze::onnx {

/// What one attempt at an import shares.
struct Context {
  const Model& model;
  Inputs& inputs;
  int64_t nodes_imported = 0;
};

/// The main graph or one call of a function. Their subgraphs belong to them.
struct Frame {
  Context& context;
  const Opsets& opsets;
  std::map<std::string_view, const Attribute*> attributes{};
};

/// The names of one ONNX graph, while its nodes are added to a region.
class Scope {
 public:
  Scope(const Frame& frame, Region& region, int depth = 0);

  const Frame& frame() const { return frame_; }
  Region& region() const { return region_; }

  /// A scope without names for a subgraph, whose nodes go to `region`.
  Scope nested(Region& region) const { return {frame_, region, depth_ + 1}; }

  /// Imports the nodes of `graph`, and gives its outputs. `captured` are the values of its
  /// captures.
  Traceds run(const GraphDef& graph, const Traceds& inputs, const Traceds& captured = {});

  const Traced& find(const std::string& name) const;
  Traceds find(const std::vector<std::string>& names) const;

  /// `attribute`, or the one of the function's that it refers to, or null if that was not given.
  const Attribute* resolve(const Attribute& attribute) const;

 private:
  void import(const NodeDef& node);
  Traceds apply(const NodeDef& node);
  Traceds call(const FunctionDef& function, const NodeDef& node);

  const Frame& frame_;
  Region& region_;
  int depth_;
  std::unordered_map<std::string_view, Traced> values_;
};

/// The function of `model` that `node` calls, or null.
const FunctionDef* find_function(const Model& model, const NodeDef& node);

/// The version of `domain`, or 0 if it is not imported.
int64_t version_of(const Opsets& opsets, std::string_view domain);

}  // namespace braze::onnx
