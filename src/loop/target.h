#pragma once

#include <string>
#include <vector>

#include "braze/dtype.h"

namespace braze {

/// What the scheduler and the code generator know of a CPU.
struct Target {
  std::string triple, cpu, features;  ///< As LLVM spells them.
  int vector_bytes = 16;
  int vector_registers = 16;
  int64_t l1_bytes = 32 << 10;
  int64_t l2_bytes = 512 << 10;
  bool has_scale = false;      ///< Whether one instruction multiplies a vector by powers of two.
  bool has_byte_dots = false;  ///< Whether one instruction adds four products of bytes to a lane.
  bool has_spare_adders = false;  ///< Whether additions run beside multiply-adds at full rate.

  int lanes(DType dtype) const { return vector_bytes / static_cast<int>(size_of(dtype)); }
};

}  // namespace braze
