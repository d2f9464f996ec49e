// Sequences and optionals. A sequence is a list of tensors until only a run knows its length, or a
// position in it.
#include "graph/fold.h"
#include "onnx/control.h"

namespace braze::onnx {
namespace {

const Traced& sequence_in(const Node& n) {
  require(n.value(0).form == Form::Sequence, "input 0 is not a sequence");
  return n.value(0);
}

Packed packed_of(const Traced& sequence) { return {sequence.parts[0], sequence.parts[1]}; }

Dim length_of(const Traced& sequence) {
  return sequence.packed ? packed_of(sequence).length() : Dim(sequence.parts.size());
}

/// A sequence, and a position in it that is a number unless the sequence is packed.
struct Place {
  Traced sequence;
  Dim position;
};

/// The place that input `i` gives in input 0, where the end counts as one if `added` is given.
Place place_of(const Node& n, int i, const Tensors& added = {}) {
  Traced sequence = sequence_in(n);
  Dim length = length_of(sequence);
  Dim last = added.empty() ? length - 1 : length;
  sym::Expr given = n.has_input(i) ? n.integer(i) : last;
  std::string message = "position {} is out of range for a sequence of {}";
  require_at_most(n.graph(), -length, given, message, {given, length});
  require_at_most(n.graph(), given, last, message, {given, length});
  Dim position = given - length * sym::clamp(given, -1, 0);
  if (!sequence.packed && position.is_constant()) return {sequence, position};
  if (auto type = element_type({sequence, {Form::Sequence, added}})) {
    return {Traced(as_packed(n.graph(), sequence, *type)), position};
  }
  if (sequence.packed) throw VariesInLoop("a sequence of unknown length holds tensors of one rank");
  int64_t fixed = n.fixed(position);
  require(0 <= fixed && fixed <= last.offset(), "position {} is out of range for a sequence of {}",
          n.fixed(given), length);
  return {sequence, fixed};
}

Tensor element_of(const Place& place) {
  const auto& [sequence, position] = place;
  return sequence.packed ? element_at(packed_of(sequence), position)
                         : sequence.parts.at(position.offset());
}

Traced replace(const Place& place, int count, const Tensors& added) {
  const auto& [sequence, position] = place;
  if (sequence.packed) return Traced(splice(packed_of(sequence), position, count, added));
  int64_t i = position.offset();
  return {Form::Sequence, join(part(sequence.parts, 0, i), added, part(sequence.parts, i + count))};
}

Traced split_to_sequence(const Node& n) {
  Tensor x = n[0];
  int axis = n.axis(x, 0);
  if (n.has_input(1) && n[1].rank() > 0) {
    return {Form::Sequence, split(x, axis, n.integers(1, sym::kSizes))};
  }
  Dim chunk = n.has_input(1) ? n.integer(1, {1, sym::kSizes.hi}) : 1;
  bool keeps = n.has_input(1) || n.flag("keepdims", true);
  if (chunk == 1 && !(x.dim(axis).is_constant() && x.dim(axis).offset() <= kMostFolded)) {
    Tensor slices = move_axis(x, axis, 0);
    return Traced(pack_slices(keeps ? unsqueeze(slices, {axis + 1}) : slices));
  }
  int64_t count = n.fixed(ceil_div(x.dim(axis), chunk));
  require(count <= 1 << 20, "a sequence of {} tensors is over the limit of 2^20", count);
  return {Form::Sequence, map(interval(0, static_cast<int>(count)), [&](int i) {
            Dim start = chunk * i;
            Tensor piece = narrow(x, axis, start, i + 1 < count ? chunk : x.dim(axis) - start);
            return keeps ? piece : squeeze(piece, {axis});
          })};
}

Tensor concat_from_sequence(const Node& n) {
  const Traced& sequence = sequence_in(n);
  int axis = static_cast<int>(std::clamp<int64_t>(n.int_attr("axis"), INT32_MIN, INT32_MAX));
  bool stacks = n.flag("new_axis");
  if (sequence.packed)
    return (stacks ? stack_elements : concat_elements)(packed_of(sequence), axis);
  return (stacks ? stack : concat)(sequence.parts, axis);
}

Traceds sequence_map(const Node& n) {
  const GraphDef& body = n.subgraph("body");
  Dim length = length_of(sequence_in(n));
  for (const Traced& input : n.values()) {
    if (input.form != Form::Sequence) continue;
    length = same_size(n.graph(), length, length_of(input), "the lengths of the sequences");
  }
  auto trip = [&](Scope& scope, Tensor number, Traceds mapped, const Traceds& all) {
    Dim position = prim::bind(number, sym::kSizes);
    Traceds arguments = map(part(all, 0, n.input_count()), [&](const Traced& input) {
      if (input.form != Form::Sequence) return input;
      if (!input.packed && !position.is_constant()) throw VariesInLoop("the sequence is a list");
      return Traced(element_of({input, position}));
    });
    Traceds results = scope.run(body, arguments, part(all, n.input_count()));
    for (size_t i = 0; i < mapped.size(); ++i) {
      require(results[i].form == Form::Tensor, "output {} of the body is not a tensor", i);
      mapped[i] = replace({mapped[i], length_of(mapped[i])}, 0, results[i].parts);
    }
    return Trip{{}, mapped, {}};
  };
  return repeat(n.scope(), {from_size(n.graph(), length),
                            {},
                            Traceds(body.outputs.size(), {Form::Sequence, {}}),
                            join(n.values(), n.scope().find(body.captures)),
                            {},
                            trip});
}

Traced optional_element(const Node& n) {
  require(n.has_input(0), "the optional is empty");
  return n.value(0);
}

constexpr Operator kSequences[] = {
    {"SequenceEmpty", 11, [](const Node&) { return Traced(Form::Sequence, {}); }},
    {"SequenceConstruct", 11, [](const Node& n) { return Traced(Form::Sequence, n.inputs()); },
     kKeepsHalves},
    {"SequenceLength", 11,
     [](const Node& n) { return from_size(n.graph(), length_of(sequence_in(n))); }},
    {"SequenceAt", 11, [](const Node& n) { return element_of(place_of(n, 1)); }},
    {"SequenceInsert", 11, [](const Node& n) { return replace(place_of(n, 2, {n[1]}), 0, {n[1]}); },
     kKeepsHalves},
    {"SequenceErase", 11, [](const Node& n) { return replace(place_of(n, 1), 1, {}); }},
    {"SplitToSequence", 11, split_to_sequence, kKeepsHalves},
    {"ConcatFromSequence", 11, concat_from_sequence},
    {"SequenceMap", 17, sequence_map, kKeepsHalves},

    {"Optional", 15, [](const Node& n) { return n.has_input(0) ? n.value(0) : Traced(); },
     kKeepsHalves},
    {"OptionalHasElement", 15,
     [](const Node& n) { return from_size(n.graph(), n.has_input(0), DType::Bool); }},
    {"OptionalGetElement", 15, optional_element, kKeepsHalves},
};

}  // namespace

Operators sequence_operators() { return kSequences; }

}  // namespace braze::onnx
