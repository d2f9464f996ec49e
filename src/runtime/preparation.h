#pragma once

#include "runtime/program.h"
#include "runtime/thread_pool.h"

namespace braze {

/// How the constants of a routine are made from a model's weights.
struct Preparation {
  /// Large tables that are only looked up in. A run touches little of one, so each moves to a file
  /// of its own, and most of it is never in memory.
  std::vector<Array> tables;
  std::vector<Array> copies;
  Program program;  ///< It has no inputs.
};

/// The tables, the copies and the program's outputs. They are aligned, and share nothing with the
/// weights. All but the tables lie together on huge pages.
std::vector<Array> prepare(const Preparation& preparation, ThreadPool& threads);

}  // namespace braze
