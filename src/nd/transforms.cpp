// Each of these is one step, whose formula replays the tape of its function as a region.
#include "braze/nd/transforms.h"

#include "graph/scope.h"
#include "nd/batching.h"
#include "nd/gradient.h"
#include "nd/tape.h"
#include "ops/expect.h"

namespace braze::nd {
namespace {

Tensor as_condition(Tensor x) {
  return ops::cast(ops::only_element(x, "a condition"), DType::Bool);
}

/// Two functions of the same arguments, of which either may run alone.
struct TwoTapes {
  TwoTapes(const Function& f, const Function& g, const NdArrays& arguments, TraceKind kind)
      : first(record(f, arguments, kind)),
        second(record(g, arguments, kind)),
        count(std::ssize(arguments)),
        inputs(join(arguments, first.captured, second.captured)) {}

  /// The tapes, with both taking all of `inputs`.
  std::pair<Tape, Tape> tapes() const {
    Tape shifted = *second.tape;
    auto shift = [&](Tape::Source& source) {
      if (source.entry == Tape::Source::kInput && source.number >= count)
        source.number += static_cast<int>(first.captured.size());
    };
    for (Tape::Entry& entry : shifted.entries) std::ranges::for_each(entry.inputs, shift);
    std::ranges::for_each(shifted.results, shift);
    return {*first.tape, shifted};
  }

  Recording first, second;
  int64_t count;
  NdArrays inputs;
};

}  // namespace

NdArrays cond(const NdArray& predicate, const Function& if_true, const Function& if_false,
              const NdArrays& operands) {
  if (!predicate.is_traced()) {
    NdArray truth = apply({predicate}, {}, [](const Operands& in) { return as_condition(in[0]); });
    return each_strong(
        (truth.data().values<bool>()[0] ? if_true : if_false)(each_strong(operands)));
  }
  TwoTapes both(if_true, if_false, each_strong(operands), TraceKind::Part);
  return apply_all(join(NdArrays{predicate}, both.inputs), {},
                   [tapes = both.tapes()](const Operands& in) {
                     Tensors arguments = part(in.tensors, 1);
                     return prim::if_else(as_condition(in[0]), arguments,
                                          tapes.first.region(in.graph, arguments, 0),
                                          tapes.second.region(in.graph, arguments, 0));
                   });
}

NdArrays while_loop(const Function& condition, const Function& body, const NdArrays& state) {
  TwoTapes both(condition, body, each_strong(state), TraceKind::Loop);
  require(both.first.tape->results.size() == 1, "a loop's condition must be one array");
  require(both.second.tape->results.size() == state.size(),
          "a loop's body takes {} arrays, but gives {}", state.size(),
          both.second.tape->results.size());
  return apply_all(both.inputs, {}, [tapes = both.tapes(), count = both.count](const Operands& in) {
    const auto& [test, step] = tapes;
    std::shared_ptr<Graph> trip = in.graph.sibling();
    Tensors own = declare_like(*trip, in.tensors, count);
    Tensors next = step.replay(*trip, own);
    for (int64_t i = 0; i < count; ++i) {
      require(next[i].dtype() == own[i].dtype(), "a loop's body takes {}, but gives {}",
              own[i].type(), next[i].type());
      own[i] =
          ops::with_shape(next[i], own[i].shape(), "the sizes that a loop's body takes and gives");
    }
    trip->outputs =
        ids_of(join(Tensors{as_condition(test.replay(*trip, own)[0])}, part(own, 0, count)));
    return prim::while_loop(as_condition(test.replay(in.graph, in.tensors)[0]),
                            part(in.tensors, 0, count), part(in.tensors, count), trip);
  });
}

std::pair<NdArrays, NdArrays> value_and_grad(const Function& f, const NdArrays& arguments) {
  NdArrays variables = each_strong(arguments);
  for (const NdArray& x : variables)
    require(is_float(x.dtype()), "there is no gradient with respect to an array of {}", x.dtype());
  Recording recording = record(f, variables);
  int64_t count = std::ssize(variables);
  NdArrays all = apply_all(
      join(variables, recording.captured), {}, [count, tape = recording.tape](const Operands& in) {
        std::shared_ptr<Graph> region = tape->region(in.graph, in.tensors, count);
        require(!region->outputs.empty(), "the function to differentiate gives no array");
        const Type& type = (*region)[region->outputs[0]].type;
        require(type.shape.empty() && is_float(type.dtype),
                "the function to differentiate must give a float scalar, not {}", type);
        auto [values, gradients] =
            pull_back(in.graph, *region, in.tensors, interval(0, static_cast<int>(count)),
                      {ops::scalar(in.graph, type.dtype, 1)});
        return join(values, gradients);
      });
  return {part(all, 0, std::ssize(all) - count), part(all, std::ssize(all) - count)};
}

NdArrays grad(const Function& f, const NdArrays& arguments) {
  return value_and_grad(f, arguments).second;
}

NdArrays vmap(const Function& f, const NdArrays& arguments) {
  require(!arguments.empty(), "vmap needs an array to map over");
  auto first_slice = [](const NdArray& x) {
    require(x.rank() > 0, "vmap cannot map over a scalar");
    return apply({x}, {}, [](const Operands& in) { return ops::at(in[0], 0, 0); });
  };
  Recording recording = record(f, map(arguments, first_slice));
  int64_t count = std::ssize(arguments);
  return apply_all(
      join(arguments, recording.captured), {}, [count, tape = recording.tape](const Operands& in) {
        Tensors mapped = part(in.tensors, 0, count);
        Tensors slices = in.tensors;
        for (int64_t i = 0; i < count; ++i) {
          mapped[i] = ops::with_shape(in[i], join(Shape{in[0].dim(0)}, part(in[i].shape(), 1)),
                                      "the sizes to map over");
          slices[i] = ops::at(in[i], 0, 0);
        }
        return map_region(*tape->region(in.graph, slices, count), mapped, part(in.tensors, count));
      });
}

}  // namespace braze::nd
