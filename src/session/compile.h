// The pipeline from a graph to machine code.
#pragma once

#include <functional>
#include <mutex>

#include "graph/graph.h"
#include "loop/target.h"
#include "runtime/preparation.h"

namespace braze {

struct CompileOptions {
  Target target;

  /// Leaves out the tiled and chained schedules. Tests use this as their oracle.
  bool plain = false;

  /// Allows the algorithms that save multiplications. A run then throws `NotFinite` where they
  /// would spread an infinity or a NaN, and is to be repeated on code that was compiled without
  /// them.
  bool guess_finite = false;

  /// If set, it receives the IR after the pass named `print_after`, one of `pass_names()`.
  std::function<void(std::string_view ir)> print;
  std::string print_after;
};

/// The passes in order.
std::span<const std::string_view> pass_names();

struct Compilation {
  Program program;  ///< It owns all that it needs: nothing in it refers to the graph's constants.

  /// What made the program's constants, and what came of each.
  std::vector<std::pair<Preparation, std::vector<Array>>> preparations;
};

Compilation compile(const Graph& graph, const CompileOptions& options, ThreadPool& threads);

/// Held while compiling, so that threads that need the same code compile it once. `fork` waits for
/// it, since the child would inherit the compiler's locks but not the thread that holds them.
std::mutex& compiler_mutex();

}  // namespace braze
