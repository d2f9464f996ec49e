#include "nd/step.h"

#include "graph/fold.h"

namespace braze::nd {
namespace {

using State = NdArray::State;

/// `formula`, for operands whose last tensors are the sources of those `sizes` that have one.
Formula with_sizes(const Sizes& sizes, Formula formula) {
  if (sizes.empty()) return formula;
  auto fixed = map(sizes, [](const Size& size) {
    return size.source() ? std::nullopt : std::optional(size.read());
  });
  return [=](const Operands& all) {
    auto source = all.tensors.end() - std::ranges::count(fixed, std::optional<int64_t>());
    Operands operands{all.graph, {all.tensors.begin(), source}};
    for (const std::optional<int64_t>& size : fixed)
      operands.sizes.push_back(size ? *size : prim::bind(*source++, {}));
    return formula(operands);
  };
}

Tensor stand_in(Graph& graph, const NdArray& x) {
  const State& state = *x.state();
  if (state.example) return ops::from_size(graph, *state.example, state.dtype);
  Shape shape = map(state.shape, [&](int64_t size) {
    return size == State::kUnknown ? graph.new_symbol() : Dim(size);
  });
  return graph.add_input({state.dtype, shape});
}

std::shared_ptr<State> state_for(Tensor x) {
  auto state = std::make_shared<State>();
  state->dtype = x.dtype();
  state->shape =
      map(x.shape(), [](const Dim& size) { return size.constant().value_or(State::kUnknown); });
  if (std::optional<Extents> shape = to_extents(x.shape())) count_elements(*shape);
  if (auto known = x.rank() == 0 && x.dtype() == DType::I64 ? known_elements(x) : std::nullopt)
    state->example = known->front().constant();
  return state;
}

}  // namespace

// A long chain of steps would overflow the stack if each destroyed the one before.
Step::~Step() {
  thread_local std::vector<NdArrays>* waiting = nullptr;
  if (waiting) {
    waiting->push_back(std::move(inputs));
    return;
  }
  std::vector<NdArrays> list;
  list.push_back(std::move(inputs));
  for (waiting = &list; !list.empty();) {
    NdArrays dying = std::move(list.back());
    list.pop_back();
  }
  waiting = nullptr;
}

std::mutex& step_mutex() {
  static std::mutex mutex;
  return mutex;
}

uint64_t next_serial() {
  static std::atomic<uint64_t> serial = 0;
  return ++serial;
}

std::shared_ptr<Trace>& current_trace() {
  thread_local std::shared_ptr<Trace> trace;
  return trace;
}

std::shared_ptr<Trace> innermost_trace(const NdArrays& arrays) {
  std::shared_ptr<Trace> innermost;
  for (const NdArray& x : arrays) {
    const std::shared_ptr<Trace>& trace = x.state()->trace;
    if (!trace) continue;
    require(!trace->is_over,
            "a traced array has escaped from its function: return it, and do not store it");
    if (!innermost || trace->serial > innermost->serial) innermost = trace;
  }
  return innermost;
}

NdArrays apply_all(NdArrays inputs, const Sizes& sizes, Formula formula) {
  inputs = join(std::move(inputs), present(map(sizes, &Size::source)));
  std::shared_ptr<Trace> trace = innermost_trace(inputs);
  bool is_open =
      std::ranges::any_of(inputs, [](const NdArray& x) { return x.state()->has_open_shape; });
  auto step = std::make_shared<Step>();
  step->formula = std::make_shared<const Formula>(with_sizes(sizes, std::move(formula)));
  step->inputs = std::move(inputs);
  step->serial = next_serial();

  Graph graph;
  graph.may_guess = false;
  Operands operands{graph, map(step->inputs, [&](const NdArray& x) { return stand_in(graph, x); })};
  bool has_unknown_size = false;
  NdArrays results = map((*step->formula)(operands), [&](Tensor x) {
    std::shared_ptr<State> state = state_for(x);
    has_unknown_size |= contains(state->shape, State::kUnknown);
    state->has_open_shape = is_open || (trace && has_unknown_size);
    state->trace = trace;
    state->step = step;
    state->number = static_cast<int>(step->results.size());
    step->results.push_back(state);
    return NdArray(state);
  });
  if (!has_unknown_size || trace) return results;
  eval(results);
  return map(results, [](const NdArray& x) { return NdArray(x.data()); });
}

NdArray apply(NdArrays inputs, const Sizes& sizes, std::function<Tensor(const Operands&)> formula) {
  return apply_all(std::move(inputs), sizes, [formula = std::move(formula)](const Operands& in) {
    return Tensors{formula(in)};
  })[0];
}

NdArrays present(const std::vector<std::optional<NdArray>>& arrays) {
  NdArrays found;
  for (const std::optional<NdArray>& x : arrays) {
    if (x) found.push_back(*x);
  }
  return found;
}

Extents axes_or_all(const Axes& axes, const NdArray& x) {
  return axes ? *axes : map(interval(0, x.rank()), [](int axis) { return int64_t{axis}; });
}

}  // namespace braze::nd
