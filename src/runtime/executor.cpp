#include "runtime/executor.h"

#include "base/error.h"
#include "base/mapped_file.h"
#include "base/memory.h"
#include "base/ranges.h"
#include "runtime/growth.h"

namespace braze {
namespace {

/// A launch with less to do is over before another thread's cache would have caught up.
bool is_worth_threads(int64_t flops, int64_t bytes) { return flops / 32 + bytes / 8 > 15000; }

bool truth(const Array& condition) { return *condition.data() != std::byte{0}; }

void hold(Frame& frame, BufferId buffer, const Array& array) {
  frame.pointers[buffer] = array.data();
  frame.owners[buffer] = array.owner();
}

/// `rows` along a new first axis. With no rows, the other sizes are those of `empty`.
Array stack(const std::vector<Array>& rows, const Array& empty) {
  if (rows.empty()) return empty.clone();
  Array result(empty.dtype(), join(Extents{std::ssize(rows)}, rows[0].shape()));
  std::byte* next = result.data();
  for (const Array& row : rows) {
    require(row.shape() == rows[0].shape(), "a loop collects values of two shapes, {} and {}",
            rows[0].shape(), row.shape());
    next = std::ranges::copy(row.bytes(), next).out;
  }
  return result.dtype() == DType::String ? result.clone() : result;
}

}  // namespace

Frame::Frame(const Routine& routine)
    : pointers(routine.buffer_count),
      owners(routine.buffer_count),
      recyclers(routine.buffer_count),
      has_border(routine.buffer_count),
      rooms(routine.buffer_count),
      is_extended(routine.inputs.size()),
      sizes(routine.sizes.size()) {
  for (const auto& [buffer, array] : routine.constants) pointers[buffer] = array.data();
  for (const Step& step : routine.steps) {
    if (const auto* plan = std::get_if<step::Plan>(&step))
      plans.push_back({sym::Batch(part(routine.sizes, plan->first_size, plan->end_size))});
    if (const auto* extend = std::get_if<step::Extend>(&step)) is_extended[extend->input] = true;
    if (const auto* invoke = std::get_if<step::Invoke>(&step)) {
      for (const Routine& region : invoke->regions) regions.emplace_back(region);
    }
  }
}

std::vector<Array> Executor::run(const Routine& routine, Frame& frame,
                                 std::span<const Array> inputs, const std::vector<bool>& wanted) {
  std::vector<Array> copies;
  for (size_t i = 0; i < inputs.size(); ++i) {
    bool is_usable = inputs[i].room().empty() || frame.is_extended[i];
    frame.pointers[routine.inputs[i].buffer] =
        (is_usable ? inputs[i] : copies.emplace_back(inputs[i].clone())).data();
    bind(routine.inputs[i].type.shape, inputs[i], routine.binds);
  }

  Frame::Planned* planned = frame.plans.data();
  std::span<Frame> regions = frame.regions;
  Cases execute{
      [&](const step::Plan& step) { plan(step, frame, *planned++); },
      [&](const step::Check& step) { step.check.enforce(symbols_, step.source); },
      [&](const step::Allocate& step) { allocate(step.operand, frame); },
      [&](const step::Extend& step) { extend(step, inputs[step.input], frame); },
      [&](const step::Release& step) {
        frame.owners[step.buffer] = {};
        for (const auto& [buffer, array] : routine.constants) {
          if (buffer == step.buffer) release_pages(array.owner(), array.bytes());
        }
      },
      [&](const step::Launch& step) { launch(step, frame); },
      [&](const step::Bind& step) {
        symbols_[step.symbol] = *reinterpret_cast<const int64_t*>(frame.pointers[step.buffer]);
      },
      [&](const step::Invoke& step) {
        invoke(step, frame, regions);
        regions = regions.subspan(step.regions.size());
      },
  };
  std::vector<bool> is_idle = wanted.empty() ? wanted : idle_steps(routine, wanted);
  for (size_t i = 0; i < routine.steps.size(); ++i) {
    if (is_idle.empty() || !is_idle[i]) std::visit(execute, routine.steps[i]);
  }
  return take_outputs(routine, frame, wanted);
}

std::vector<Array> Executor::take_outputs(const Routine& routine, Frame& frame,
                                          const std::vector<bool>& wanted) const {
  std::vector<Array> outputs(routine.outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!wanted.empty() && !wanted[i]) continue;
    const auto& [buffer, type] = routine.outputs[i];
    // A buffer's second appearance is a copy. So are strings, which point into other arrays.
    bool is_own = frame.owners[buffer] && type.dtype != DType::String &&
                  (frame.rooms[buffer].empty() || options_.grows_in_place);
    Array array(type.dtype, evaluate(type.shape, symbols_), frame.pointers[buffer],
                is_own ? std::move(frame.owners[buffer]) : nullptr, frame.rooms[buffer]);
    outputs[i] = is_own ? std::move(array) : array.clone();
  }
  for (const Operand& output : routine.outputs) frame.owners[output.buffer] = {};
  return outputs;
}

void Executor::extend(const step::Extend& extend, const Array& past, Frame& frame) {
  const auto& [buffer, type] = extend.operand;
  frame.rooms[buffer] = evaluate(extend.room, symbols_);
  Array kept(past.dtype(), evaluate(extend.kept, symbols_), past.data(), past.owner(),
             past.room().empty() ? past.shape() : past.room());
  frame.owners[buffer] = make_room(kept, evaluate(type.shape, symbols_), frame.rooms[buffer]);
  frame.pointers[buffer] = static_cast<std::byte*>(const_cast<void*>(frame.owners[buffer].get()));
}

void Executor::allocate(const Operand& output, Frame& frame) {
  const auto& [buffer, type] = output;
  Extents& shape = frame.numbers;
  shape.clear();
  for (const Dim& size : type.shape) shape.push_back(evaluate(size, symbols_));
  if (allocate_) return hold(frame, buffer, allocate_(type.dtype, shape));
  auto memory = frame.recyclers[buffer].take(count_elements(shape) * size_of(type.dtype));
  frame.pointers[buffer] = memory.get();
  frame.owners[buffer] = std::move(memory);
}

void Executor::bind(const Shape& shape, const Array& array, const sym::Exprs& binds) {
  invariant(std::ssize(shape) == array.rank(), "{} came where {} was due", array.shape(), shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis].atom() && contains(binds, shape[axis])) {
      symbols_[shape[axis].atom()->id] = array.shape()[axis];
    }
  }
}

void Executor::plan(const step::Plan& plan, Frame& frame, Frame::Planned& planned) {
  bool is_new = planned.symbols != symbols_;
  if (is_new) {
    planned.symbols.reset();
    planned.sizes.evaluate(symbols_, std::span(frame.sizes).subspan(plan.first_size));
    planned.layout = lay_out(plan, symbols_);
  }
  int64_t scratch = 0;
  for (SizeId size : plan.scratch) scratch = std::max(scratch, frame.sizes[size]);
  frame.scratch_stride = round_up(scratch, 2 * kCacheLine);
  is_new |= planned.arena.fit(planned.layout.bytes + frame.scratch_stride * threads_.size());
  if (is_new) {
    for (size_t i = 0; i < plan.tenants.size(); ++i) {
      frame.pointers[plan.tenants[i].buffer] = planned.arena.data() + planned.layout.offsets[i];
      frame.has_border[plan.tenants[i].buffer] = false;
    }
    planned.symbols = symbols_;
  } else {
    for (BufferId buffer : planned.layout.residents) frame.has_border[buffer] = true;
  }
  frame.scratch = planned.arena.data() + planned.layout.bytes;
}

template <class Work, class Describe>
void Executor::timed(const void* step, Work work, Describe describe) {
  if (!options_.profile) return work();
  Clock::time_point start = Clock::now();
  work();
  std::chrono::duration<double> seconds = Clock::now() - start;
  KernelTime once = describe();
  auto [entry, is_new] = profiled_.emplace(step, options_.profile->size());
  if (is_new) options_.profile->push_back({once.name, once.sources});
  KernelTime& total = (*options_.profile)[entry->second];
  total.seconds += seconds.count();
  total.flops += once.flops;
  total.bytes += once.bytes;
}

void Executor::launch(const step::Launch& launch, Frame& frame) {
  int64_t tasks = frame.sizes[launch.tasks];
  if (tasks == 0 || (launch.draws_border && frame.has_border[launch.buffers[0]])) return;
  frame.numbers.clear();
  for (BufferId buffer : launch.buffers) {
    frame.numbers.push_back(reinterpret_cast<int64_t>(frame.pointers[buffer]));
  }
  for (SizeId size : launch.sizes) frame.numbers.push_back(frame.sizes[size]);
  int64_t flops = frame.sizes[launch.flops];
  int64_t bytes = frame.sizes[launch.bytes];
  bool is_threaded = is_worth_threads(flops, bytes);
  int watched = !launch.can_fault ? 0 : is_threaded ? threads_.size() : 1;

  auto fault = [&](int thread) -> Fault& {
    return *reinterpret_cast<Fault*>(frame.scratch + thread * frame.scratch_stride);
  };
  auto work = [kernel = kernels_[launch.kernel], arguments = frame.numbers.data(),
               scratch = frame.scratch,
               stride = frame.scratch_stride](const ThreadPool::Task& task) {
    kernel(arguments, task.number, scratch + task.thread * stride, task.previous);
  };
  for (int thread = 0; thread < watched; ++thread) fault(thread).site = 0;
  timed(
      &launch,
      [&] {
        if (is_threaded) return threads_.run(tasks, std::ref(work));
        for (int64_t task = 0; task < tasks; ++task) work({task, task - 1, 0});
      },
      [&] { return KernelTime{launch.name, launch.sources, 0, flops, bytes}; });
  for (int thread = 0; thread < watched; ++thread) {
    const auto& [site, index, extent] = fault(thread);
    if (site == Fault::kNotFinite) throw NotFinite();
    if (site != 0) fail_index(launch.fault_sites[site - 1], index, extent);
  }
  if (is_threaded) poll();
}

void Executor::invoke(const step::Invoke& invoke, Frame& frame, std::span<Frame> regions) {
  std::vector<Array> arguments = map(invoke.arguments, [&](const Operand& operand) {
    return Array(operand.type.dtype, evaluate(operand.type.shape, symbols_),
                 frame.pointers[operand.buffer]);
  });
  std::vector<Array> results = std::visit(
      Cases{
          [&](const step::Invoke::Call&) { return call(invoke, arguments); },
          [&](const step::Invoke::If&) {
            int branch = truth(arguments[0]) ? 0 : 1;
            return run(invoke.regions[branch], regions[branch], std::span(arguments).subspan(1));
          },
          [&](const step::Invoke::While&) { return repeat(invoke, regions[0], arguments); },
      },
      invoke.callee);
  for (size_t i = 0; i < results.size(); ++i) {
    bind(invoke.results[i].type.shape, results[i], invoke.binds);
  }
  for (size_t i = 0; i < results.size(); ++i) {
    const auto& [buffer, type] = invoke.results[i];
    invariant(
        results[i].dtype() == type.dtype && results[i].shape() == evaluate(type.shape, symbols_),
        "{} gave {}{} for {}", invoke.source, results[i].dtype(), results[i].shape(), type);
    // One without an owner is an argument, whose place in the arena will go to another.
    hold(frame, buffer, results[i].owner() ? results[i] : results[i].clone());
  }
}

std::vector<Array> Executor::call(const step::Invoke& invoke, std::span<const Array> arguments) {
  const auto& callee = std::get<step::Invoke::Call>(invoke.callee);
  std::vector<Array> results;
  try {
    timed(
        &invoke, [&] { results = callee.function(arguments, threads_); },
        [&] { return KernelTime{"call " + callee.name, {invoke.source}}; });
  } catch (const Error& error) {
    if (invoke.source.empty()) throw;
    fail("{}: {}", invoke.source, error.what());
  }
  return results;
}

std::vector<Array> Executor::repeat(const step::Invoke& loop, Frame& body,
                                    std::vector<Array> arguments) {
  size_t carried = std::get<step::Invoke::While>(loop.callee).carried;
  std::vector<std::vector<Array>> collected(loop.results.size() - carried);
  for (int64_t trip = 1; truth(arguments[0]); ++trip) {
    std::vector<Array> results = run(loop.regions[0], body, std::span(arguments).subspan(1));
    std::move(results.begin(), results.begin() + 1 + carried, arguments.begin());
    for (size_t i = 0; i < collected.size(); ++i) {
      collected[i].push_back(std::move(results[1 + carried + i]));
    }
    if (trip % 64 == 0) poll();
  }
  std::vector<Array> results = part(arguments, 1, 1 + static_cast<int64_t>(carried));
  for (const std::vector<Array>& rows : collected) {
    const Type& type = loop.results[results.size()].type;
    Extents empty = map(type.shape, [&](const Dim& size) {
      return contains(loop.binds, size) ? 0 : evaluate(size, symbols_);
    });
    results.push_back(stack(rows, Array(type.dtype, empty, nullptr)));
  }
  return results;
}

void Executor::poll() {
  if (!options_.poll) return;
  Clock::time_point now = Clock::now();
  if (last_poll_ == Clock::time_point()) last_poll_ = now;
  if (now - last_poll_ < std::chrono::milliseconds(100)) return;
  last_poll_ = now;
  options_.poll();
}

}  // namespace braze
