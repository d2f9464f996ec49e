#include "session/limits.h"

#include <chrono>
#include <cstring>

#include "base/memory.h"
#include "base/ranges.h"
#include "codegen/object.h"
#include "loop/arithmetic.h"
#include "loop/nest.h"
#include "runtime/loader.h"

namespace braze {
namespace {

using loop::Opcode;
using loop::Value;
using loop::Values;

/// More than any CPU needs to keep its multiply-add pipes full, and few enough for any to hold.
constexpr int kChains = 12;
constexpr int64_t kSteps = 1 << 14;

/// Each task does `kSteps` rounds of `kChains` multiply-adds, of fresh memory if it `streams`.
loop::Kernel stress_kernel(const Target& target, bool streams) {
  loop::Nest nest(target);
  int lanes = target.lanes(DType::F32);
  Value memory = nest.pure({Opcode::Buffer, DType::F32});
  sym::Expr task = nest.name(nest.pure({Opcode::Task}), sym::kSizes.hi);
  auto vector = [&](const sym::Expr& i) { return nest.spread(i * lanes, lanes, sym::kSizes.hi); };
  Values sums = map(interval(0, kChains), [&](int i) { return nest.load(memory, vector(i)); });
  Value factor = nest.load(memory, vector(kChains));
  sums = nest.fold_over(loop::Span::all(kSteps), {}, sums, [&](const sym::Expr& step, Values next) {
    for (int i = 0; i < kChains; ++i) {
      Value x = streams ? nest.load(memory, vector((task * kSteps + step) * kChains + i)) : next[i];
      next[i] = fma(x, factor, next[i]);
    }
    return next;
  });
  Value scratch = nest.pure({Opcode::Scratch, DType::F32});
  for (int i = 0; i < kChains; ++i) nest.store(scratch, vector(i), sums[i]);
  return nest.finish(1);
}

}  // namespace

MachineLimits measure_limits(const Target& target, ThreadPool& threads) {
  constexpr int64_t kPastCaches = 256 << 20;
  constexpr int kRounds = 15;
  int64_t task_bytes = kSteps * kChains * target.vector_bytes;
  int64_t tasks = round_up(kPastCaches / task_bytes, threads.size());
  std::shared_ptr<std::byte> memory = allocate_pages(tasks * task_bytes);
  std::memset(memory.get(), 0, tasks * task_bytes);

  std::vector kernels{stress_kernel(target, false), stress_kernel(target, true)};
  LoadedCode code = load(codegen::compile_kernels(kernels, target, threads), 2);
  auto tasks_per_second = [&](KernelFunction kernel, int64_t count) {
    double best = 0;
    for (int round = 0; round < kRounds; ++round) {
      auto start = std::chrono::steady_clock::now();
      threads.run(count, [&, argument = reinterpret_cast<int64_t>(memory.get())](
                             const ThreadPool::Task& task) {
        std::array<std::byte, kChains * kCacheLine> scratch;  // NOLINT(*-member-init)
        kernel(&argument, task.number, scratch.data(), task.previous);
      });
      std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
      best = std::max(best, static_cast<double>(count) / seconds.count());
    }
    return best;
  };
  auto task_flops = static_cast<double>(2 * kSteps * kChains * target.lanes(DType::F32));
  return {.flops = task_flops * tasks_per_second(code.kernels[0], int64_t{256} * threads.size()),
          .bytes = static_cast<double>(task_bytes) * tasks_per_second(code.kernels[1], tasks)};
}

}  // namespace braze
