#include "onnx/traced.h"

#include "base/ranges.h"

namespace braze::onnx {

Traced::Traced(const ops::Packed& sequence)
    : form(Form::Sequence), parts{sequence.elements, sequence.shapes}, packed(true) {}

Tensors parts_of(const Traceds& values) {
  Tensors parts;
  for (const Traced& value : values) parts = join(std::move(parts), value.parts);
  return parts;
}

Traceds with_parts(Traceds values, const Tensors& parts) {
  auto next = parts.begin();
  for (Traced& value : values) {
    for (Tensor& x : value.parts) x = *next++;
  }
  return values;
}

bool same_structure(const Traced& a, const Traced& b) {
  auto alike = [](Tensor x, Tensor y) { return x.dtype() == y.dtype() && x.rank() == y.rank(); };
  return a.form == b.form && a.packed == b.packed && std::ranges::equal(a.parts, b.parts, alike) &&
         (!a.packed || element_type({a, b}));
}

std::optional<ElementType> element_type(const Traceds& values) {
  std::vector<ElementType> types;
  for (const Traced& value : values) {
    if (value.form != Form::Sequence) return {};
    if (value.packed) {
      position_in(types,
                  {value.parts[0].dtype(), ops::Packed{value.parts[0], value.parts[1]}.rank()});
    } else {
      for (Tensor x : value.parts) position_in(types, {x.dtype(), x.rank()});
    }
  }
  return types.size() == 1 ? std::optional(types[0]) : std::nullopt;
}

ops::Packed as_packed(Graph& graph, const Traced& sequence, ElementType type) {
  if (sequence.packed) return {sequence.parts[0], sequence.parts[1]};
  return ops::pack(graph, sequence.parts, type.dtype, type.rank);
}

}  // namespace braze::onnx
