#pragma once

#include "loop/target.h"

namespace braze {

/// "host", or a family: "avx512", "avx2" or "neon".
Target find_target(std::string_view name);

/// Whether this machine can run code made for `target`.
bool runs_here(const Target& target);

}  // namespace braze
