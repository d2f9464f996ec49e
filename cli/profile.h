#pragma once

#include "braze/inspect.h"

namespace braze::cli {

/// Prints a line for each kernel, or for the `top` slowest, then one for each kind of kernel.
void print_profile(const Profile& profile, size_t top);

}  // namespace braze::cli
