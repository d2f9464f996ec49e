#pragma once

#include <string>

#include "loop/ir.h"
#include "loop/target.h"

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace braze::codegen {

/// Adds `kernel` to `module` as a `KernelFunction`.
llvm::Function* emit_function(llvm::Module& module, const std::string& name,
                              const loop::Kernel& kernel, const Target& target);

}  // namespace braze::codegen
