#pragma once

#include <llvm/IR/IRBuilder.h>

#include "loop/target.h"

namespace braze::codegen {

/// `Opcode::Dot`, as the target's instruction for these vectors if it has one.
llvm::Value* emit_dot(llvm::IRBuilder<>& ir, const Target& target, llvm::Value* a, llvm::Value* b,
                      llvm::Value* sums);

}  // namespace braze::codegen
