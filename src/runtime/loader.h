#pragma once

#include <memory>

#include "runtime/program.h"

namespace braze {

/// Kernels in executable memory.
struct LoadedCode {
  std::vector<KernelFunction> kernels;
  std::vector<std::shared_ptr<std::byte>> memory;
};

/// Links objects made for this machine's architecture. They may call only the C library's math.
LoadedCode load(const std::vector<ObjectCode>& objects, int kernel_count);

}  // namespace braze
