#include "ops/sequence.h"

#include "base/error.h"
#include "base/ranges.h"
#include "ops/ops.h"

namespace braze::ops {
namespace {

Dim size_from(Tensor x) { return prim::bind(x, sym::kSizes); }

Shape shape_at(const Packed& sequence, const Dim& position) {
  Tensor row = at(sequence.shapes, 0, position);
  return map(interval(0, sequence.rank()), [&](int axis) { return size_from(at(row, 0, axis)); });
}

/// Where the tensor at `position` starts among the elements.
Dim start_of(const Packed& sequence, const Dim& position) {
  if (position == sequence.length()) return sequence.elements.dim(0);
  return size_from(sum(prod(narrow(sequence.shapes, 0, 0, position), {1}), {0}));
}

/// The shape of every tensor, where they may differ only along `free_axis`.
Shape common_shape(const Packed& sequence, int free_axis) {
  Graph& graph = sequence.shapes.graph();
  require_at_most(graph, 1, sequence.length(), "the sequence is empty");
  Tensor differs = ~equal(sequence.shapes, at(sequence.shapes, 0, 0)) &
                   ~equal(arange(graph, sequence.rank()), free_axis);
  require_equal(graph, size_from(sum(cast(differs, DType::I64), {0, 1})), 0,
                "the tensors of the sequence differ in shape");
  return shape_at(sequence, 0);
}

}  // namespace

Packed pack(Graph& graph, const Tensors& tensors, DType dtype, int rank) {
  Tensors elements{zeros(graph, {dtype, {0}})};
  sym::Exprs sizes;
  for (Tensor x : tensors) {
    require(x.rank() == rank,
            "a sequence that a run builds or indexes holds tensors of one rank, "
            "but this one has ranks {} and {}",
            rank, x.rank());
    elements.push_back(merge_axes(x, 0, rank));
    sizes = join(std::move(sizes), x.shape());
  }
  return {concat(elements, 0), prim::sizes(graph, DType::I64, {std::ssize(tensors), rank}, sizes)};
}

Packed pack_slices(Tensor x) {
  Tensor shape = from_sizes(x.graph(), part(x.shape(), 1));
  return {merge_axes(x, 0, x.rank()), broadcast_to(shape, {x.dim(0), x.rank() - 1})};
}

std::vector<Array> unpack(const Array& elements, const Array& shapes) {
  const std::byte* next = elements.data();
  int64_t rank = shapes.shape()[1];
  return map(interval(0, static_cast<int>(shapes.shape()[0])), [&](int i) {
    std::span sizes = shapes.values<int64_t>().subspan(i * rank, rank);
    Array tensor(elements.dtype(), {sizes.begin(), sizes.end()}, next);
    next += tensor.byte_size();
    return tensor.clone();
  });
}

Tensor element_at(const Packed& sequence, const Dim& position) {
  Shape shape = shape_at(sequence, position);
  sym::Expr offset = start_of(sequence, position) + flatten(axes_of(shape), shape);
  return prim::view(sequence.elements, shape, {offset});
}

Packed splice(const Packed& sequence, const Dim& position, const Dim& count,
              const Tensors& tensors) {
  auto replace = [](Tensor x, const Dim& begin, const Dim& end, Tensor with) {
    return concat({narrow(x, 0, 0, begin), with, narrow(x, 0, end, x.dim(0) - end)}, 0);
  };
  Packed added = pack(sequence.shapes.graph(), tensors, sequence.elements.dtype(), sequence.rank());
  return {replace(sequence.elements, start_of(sequence, position),
                  start_of(sequence, position + count), added.elements),
          replace(sequence.shapes, position, position + count, added.shapes)};
}

Tensor concat_elements(const Packed& sequence, int axis) {
  Graph& graph = sequence.shapes.graph();
  axis = normalize_axis(axis, sequence.rank());
  Shape shape = common_shape(sequence, axis);
  Tensor lengths = at(sequence.shapes, 1, axis);
  shape[axis] = size_from(sum(lengths, {0}));
  Dim outer = product(part(shape, 0, axis));
  Dim inner = product(part(shape, axis + 1));

  // The elements are rows of `inner`, ordered by tensor, then outer position, then `axis`.
  Tensor place = arange(graph, shape[axis]);
  Tensor ends = prim::scan(ScalarOp::Add, lengths, 0);
  Tensor owner = sum(cast(ends <= unsqueeze(place, {1}), DType::I64), {1});
  Tensor start = take(ends - lengths, owner, 0);
  Tensor row = start * outer + unsqueeze(arange(graph, outer), {1}) * take(lengths, owner, 0) +
               (place - start);
  return reshape(take(reshape(sequence.elements, {outer * shape[axis], inner}), row, 0), shape);
}

Tensor stack_elements(const Packed& sequence, int axis) {
  Shape shape = join(Shape{sequence.length()}, common_shape(sequence, -1));
  return move_axis(reshape(sequence.elements, shape), 0, axis);
}

}  // namespace braze::ops
