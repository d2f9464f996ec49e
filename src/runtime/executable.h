#pragma once

#include <memory>
#include <span>
#include <vector>

#include "braze/array.h"
#include "braze/run_options.h"
#include "runtime/thread_pool.h"

namespace braze {

struct Program;

/// Provides the memory of results, in place of the heap.
using Allocator = std::function<Array(DType, Extents)>;

/// A compiled graph. Any number of threads may run it at once.
class Executable {
 public:
  explicit Executable(Program program);
  ~Executable();

  /// `inputs` must be aligned to their elements, and have the dtypes and ranks of the graph's. Each
  /// size that binds a symbol is taken from them, and the caller answers for the other sizes. Every
  /// result is an array of its own.
  std::vector<Array> run(std::span<const Array> inputs, ThreadPool& threads,
                         const RunOptions& options = {}, const Allocator& allocate = {},
                         const std::vector<bool>& wanted = {}) const;

  /// Gives back the memory that is kept for the next run.
  void trim() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace braze
