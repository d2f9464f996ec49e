#pragma once

#include "braze/value.h"
#include "ops/sequence.h"

namespace braze::onnx {

/// A `Value` of the model being imported, with tensors of the graph as its parts.
struct Traced {
  Traced() = default;
  Traced(Tensor x)  // NOLINT(google-explicit-constructor)
      : form(x ? Form::Tensor : Form::None), parts(x ? 1 : 0, x) {}
  Traced(Form form, Tensors parts) : form(form), parts(std::move(parts)) {}
  explicit Traced(const ops::Packed& sequence);

  bool operator==(const Traced&) const = default;

  Form form = Form::None;
  Tensors parts;
  bool packed = false;  ///< A sequence whose length only a run knows, in the parts of `Packed`.
};

using Traceds = std::vector<Traced>;

/// The parts of each of `values` in turn.
Tensors parts_of(const Traceds& values);

/// `values` with `parts` in the place of theirs.
Traceds with_parts(Traceds values, const Tensors& parts);

/// Whether `a` and `b` differ in nothing but their sizes and elements.
bool same_structure(const Traced& a, const Traced& b);

/// The dtype and rank of every tensor in `values`, if they are sequences that have just one.
struct ElementType {
  DType dtype;
  int rank;
  bool operator==(const ElementType&) const = default;
};
std::optional<ElementType> element_type(const Traceds& values);

ops::Packed as_packed(Graph& graph, const Traced& sequence, ElementType type);

}  // namespace braze::onnx
