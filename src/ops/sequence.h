// Sequences of tensors whose length, or a position in which, only a run knows.
#pragma once

#include "graph/graph.h"

namespace braze::ops {

/// Tensors of one dtype and rank.
struct Packed {
  Tensor elements;  ///< A vector: those of each tensor in turn.
  Tensor shapes;    ///< i64 [length, rank]

  const Dim& length() const { return shapes.dim(0); }
  int rank() const { return static_cast<int>(shapes.dim(1).offset()); }
};

Packed pack(Graph& graph, const Tensors& tensors, DType dtype, int rank);

/// The slices of `x` along its first axis.
Packed pack_slices(Tensor x);

/// The tensors that the values of a `Packed` stand for, each an array of its own.
std::vector<Array> unpack(const Array& elements, const Array& shapes);

// The caller keeps positions inside the sequence.
Tensor element_at(const Packed& sequence, const Dim& position);

/// `sequence` with `count` tensors from `position` on replaced by `tensors`.
Packed splice(const Packed& sequence, const Dim& position, const Dim& count,
              const Tensors& tensors);

Tensor concat_elements(const Packed& sequence, int axis);
Tensor stack_elements(const Packed& sequence, int axis);

}  // namespace braze::ops
