#include "nd/tape.h"

namespace braze::nd {
namespace {

using State = NdArray::State;

/// Needs `step_mutex`.
class Recorder {
 public:
  /// Steps that are older than `serial` stay outside the tape.
  Recorder(const NdArrays& parameters, uint64_t serial) : serial_(serial) {
    for (const NdArray& x : parameters) inputs_.emplace(x.state().get(), inputs_.size());
  }

  void add(const NdArray& root) {
    std::vector<Step*> stack;
    auto push = [&](const NdArray& x) {
      if (Step* step = step_of(x); step && !entries_.contains(step)) stack.push_back(step);
    };
    for (push(root); !stack.empty();) {
      Step* step = stack.back();
      size_t depth = stack.size();
      std::for_each(step->inputs.rbegin(), step->inputs.rend(), push);
      if (stack.size() > depth) continue;
      stack.pop_back();
      if (!entries_.emplace(step, tape_.entries.size()).second) continue;
      steps_.push_back(step);
      tape_.entries.push_back({step->formula, sources_of(step->inputs)});
    }
  }

  /// The pending results of its steps that more than those steps hold, other than `known`.
  NdArrays held(const NdArrays& known) const {
    std::unordered_map<const State*, int64_t> uses;
    for (const NdArray& x : known) uses[x.state().get()] = INT32_MAX;
    for (const Step* step : steps_) {
      for (const NdArray& x : step->inputs) ++uses[x.state().get()];
    }
    NdArrays found;
    for (const Step* step : steps_) {
      for (const std::weak_ptr<State>& result : step->results) {
        std::shared_ptr<State> state = result.lock();
        if (state && state->step && state.use_count() - 1 > uses[state.get()])
          found.emplace_back(state);
      }
    }
    return found;
  }

  Recording finish(const NdArrays& results) {
    tape_.results = sources_of(results);
    return {std::make_shared<const Tape>(std::move(tape_)), std::move(captured_)};
  }

 private:
  Step* step_of(const NdArray& x) const {
    Step* step = x.state()->step.get();
    return step && step->serial > serial_ ? step : nullptr;
  }

  std::vector<Tape::Source> sources_of(const NdArrays& arrays) {
    return map(arrays, [&](const NdArray& x) -> Tape::Source {
      if (Step* step = step_of(x)) return {entries_.at(step), x.state()->number};
      auto [input, is_new] = inputs_.emplace(x.state().get(), inputs_.size());
      if (is_new) captured_.push_back(x);
      return {Tape::Source::kInput, input->second};
    });
  }

  uint64_t serial_;
  std::unordered_map<const State*, int> inputs_;
  std::unordered_map<const Step*, int> entries_;
  std::vector<const Step*> steps_;
  NdArrays captured_;
  Tape tape_;
};

/// Makes a new trace the thread's current one, for as long as it lives.
class Tracing {
 public:
  explicit Tracing(TraceKind kind) : trace_(new Trace{kind, current_trace(), next_serial()}) {
    current_trace() = trace_;
  }
  ~Tracing() {
    trace_->is_over = true;
    trace_->guards.clear();
    current_trace() = trace_->outer;
  }

  const Trace* operator->() const { return trace_.get(); }

  NdArray placeholder(const NdArray& like) const {
    auto state = std::make_shared<State>();
    state->dtype = like.dtype();
    state->shape = like.state()->shape;
    state->has_open_shape = trace_->kind == TraceKind::Compiled || like.state()->has_open_shape;
    state->trace = trace_;
    return NdArray(state);
  }

 private:
  std::shared_ptr<Trace> trace_;
};

}  // namespace

Tensors Tape::replay(Graph& graph, const Tensors& inputs) const {
  std::vector<Tensors> made;
  auto find = [&](const Source& source) {
    return (source.entry == Source::kInput ? inputs : made[source.entry])[source.number];
  };
  for (const Entry& entry : entries)
    made.push_back((*entry.formula)({graph, map(entry.inputs, find)}));
  return map(results, find);
}

std::shared_ptr<Graph> Tape::region(Graph& graph, const Tensors& inputs, size_t variables) const {
  std::shared_ptr<Graph> inner = graph.sibling();
  inner->outputs = ids_of(replay(*inner, declare_like(*inner, inputs, variables)));
  return inner;
}

Tensors declare_like(Graph& region, const Tensors& inputs, size_t variables) {
  Tensors own = map(inputs, [&](Tensor x) { return region.add_input(x.type()); });
  for (size_t i = variables; i < inputs.size(); ++i) {
    if (inputs[i]->op == Op::Constant || inputs[i]->op == Op::Sizes)
      own[i] = region.add(inputs[i].node());
  }
  return own;
}

Recording record(const Function& f, const NdArrays& arguments, TraceKind kind) {
  Tracing trace(kind);
  NdArrays parameters = map(arguments, [&](const NdArray& x) { return trace.placeholder(x); });
  NdArrays results = each_strong(f(parameters));
  NdArrays roots = join(trace->guards, results);
  std::scoped_lock lock(step_mutex());
  Recorder recorder(parameters, trace->serial);
  for (const NdArray& x : roots) recorder.add(x);
  return recorder.finish(results);
}

Recording record_pending(NdArrays& results, bool keeps_held) {
  std::scoped_lock lock(step_mutex());
  Recorder recorder({}, 0);
  for (const NdArray& x : results) recorder.add(x);
  if (keeps_held) results = join(results, recorder.held(results));
  return recorder.finish(results);
}

}  // namespace braze::nd
