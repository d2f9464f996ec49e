// Kernels to machine code. They come vectorised, tiled and hoisted, so LLVM only selects
// instructions and allocates registers.
#pragma once

#include <span>

#include "loop/ir.h"
#include "loop/target.h"
#include "runtime/program.h"
#include "runtime/thread_pool.h"

namespace braze::codegen {

std::vector<ObjectCode> compile_kernels(std::span<const loop::Kernel> kernels, const Target& target,
                                        ThreadPool& threads);

std::string print_llvm(std::span<const loop::Kernel> kernels, const Target& target);
std::string print_assembly(std::span<const loop::Kernel> kernels, const Target& target);

}  // namespace braze::codegen
