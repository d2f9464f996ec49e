#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "braze/array.h"
#include "runtime/thread_pool.h"

namespace braze {

struct Program;

/// What one kernel or host call did in a run, summed over its launches.
struct KernelTime {
  std::string name;                  ///< Its schedule, such as "product 8x48".
  std::vector<std::string> sources;  ///< The source nodes that it computes.
  double seconds = 0;
  int64_t flops = 0;
  int64_t bytes = 0;  ///< The size of the buffers that it reads and writes.
};

struct RunOptions {
  /// If set, it receives one entry for each kernel, in the order of their first launches.
  std::vector<KernelTime>* profile = nullptr;

  /// If set, it is called now and then between kernels of a long run, and may throw to end the run.
  std::function<void()> poll;
};

/// A compiled graph. Any number of threads may run it at once.
class Executable {
 public:
  explicit Executable(Program program);
  ~Executable();

  /// `inputs` must be aligned to their elements, and have the dtypes and ranks of the graph's. Each
  /// size that binds a symbol is taken from them, and the caller answers for the other sizes. Every
  /// result is an array of its own.
  std::vector<Array> run(std::span<const Array> inputs, ThreadPool& threads,
                         const RunOptions& options = {}) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace braze
