// Walks a routine's steps.
#pragma once

#include <chrono>
#include <unordered_map>

#include "runtime/arena.h"
#include "runtime/executable.h"
#include "runtime/program.h"
#include "runtime/recycler.h"
#include "sym/batch.h"

namespace braze {

/// The memory and sizes of a routine. One run has it at a time, and the next finds it prepared.
struct Frame {
  /// What a `step::Plan` came to.
  struct Planned {
    sym::Batch sizes;
    std::optional<std::vector<int64_t>> symbols{};
    ArenaLayout layout{};
    Arena arena{};
  };

  explicit Frame(const Routine& routine);

  std::vector<std::byte*> pointers;  ///< By buffer.
  std::vector<std::shared_ptr<const void>>
      owners;                       ///< By buffer, for those that have memory of their own.
  std::vector<Recycler> recyclers;  ///< By buffer.
  std::vector<bool> has_border;     ///< By buffer: whether the last run left it there.
  std::vector<Extents> rooms;       ///< By buffer: the block's shape, if it extends an input.
  std::vector<bool> is_extended;    ///< By input.
  std::vector<int64_t> sizes;
  std::vector<int64_t> numbers;  ///< Room for a shape, or for the arguments of a launch.
  std::vector<Planned> plans;
  std::vector<Frame> regions;
  std::byte* scratch = nullptr;
  int64_t scratch_stride = 0;
};

/// One run of a program.
class Executor {
 public:
  Executor(std::span<const KernelFunction> kernels, std::vector<int64_t>& symbols,
           ThreadPool& threads, const RunOptions& options, const Allocator& allocate)
      : kernels_(kernels),
        symbols_(symbols),
        threads_(threads),
        options_(options),
        allocate_(allocate) {}

  /// If `wanted` is not empty, it marks the outputs to compute. The others come back empty.
  std::vector<Array> run(const Routine& routine, Frame& frame, std::span<const Array> inputs,
                         const std::vector<bool>& wanted = {});

 private:
  using Clock = std::chrono::steady_clock;

  void plan(const step::Plan& plan, Frame& frame, Frame::Planned& planned);
  void allocate(const Operand& output, Frame& frame);
  void extend(const step::Extend& extend, const Array& past, Frame& frame);
  void launch(const step::Launch& launch, Frame& frame);
  void invoke(const step::Invoke& invoke, Frame& frame, std::span<Frame> regions);
  std::vector<Array> call(const step::Invoke& invoke, std::span<const Array> arguments);
  std::vector<Array> repeat(const step::Invoke& loop, Frame& body, std::vector<Array> arguments);
  std::vector<Array> take_outputs(const Routine& routine, Frame& frame,
                                  const std::vector<bool>& wanted) const;

  void bind(const Shape& shape, const Array& array, const sym::Exprs& binds);
  void poll();

  /// Runs `work`, and adds it to the profile under `step` if there is one.
  template <class Work, class Describe>
  void timed(const void* step, Work work, Describe describe);

  std::span<const KernelFunction> kernels_;
  std::vector<int64_t>& symbols_;
  ThreadPool& threads_;
  const RunOptions& options_;
  const Allocator& allocate_;
  Clock::time_point last_poll_;
  std::unordered_map<const void*, size_t> profiled_;
};

}  // namespace braze
