#pragma once

#include "loop/target.h"
#include "runtime/thread_pool.h"

namespace braze {

/// What a pool's threads can do in a second.
struct MachineLimits {
  double flops = 0;  ///< Of float32 multiply-adds, each counted as two.
  double bytes = 0;  ///< Read from main memory.
};

MachineLimits measure_limits(const Target& target, ThreadPool& threads);

}  // namespace braze
