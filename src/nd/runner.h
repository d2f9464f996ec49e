#pragma once

#include <mutex>

#include "graph/graph.h"
#include "runtime/executable.h"

namespace braze::nd {

/// The threads of all array programs.
ThreadPool& threads();

/// A graph, compiled for this machine when it first runs.
class Runner {
 public:
  explicit Runner(std::unique_ptr<const Graph> graph) : graph_(std::move(graph)) {}

  const Graph& graph() const { return *graph_; }
  std::vector<Array> run(std::span<const Array> inputs, const RunOptions& options = {});

  /// Gives back the memory that is kept for the next run.
  void trim();

 private:
  const Executable& code(bool guess_finite);

  std::unique_ptr<const Graph> graph_;
  std::array<std::unique_ptr<Executable>, 2> code_;
  std::array<std::atomic<bool>, 2> is_compiled_{};
};

}  // namespace braze::nd
