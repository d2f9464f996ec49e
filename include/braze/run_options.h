#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace braze {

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

  /// Whether an output that extends an input, such as a decoder's cache, may come with `room`. Fed
  /// back, it then grows with no copy. It shares memory with the older ones, so it must not be
  /// written.
  bool grows_in_place = false;
};

}  // namespace braze
