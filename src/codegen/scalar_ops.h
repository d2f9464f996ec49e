#pragma once

#include <llvm/IR/IRBuilder.h>

#include "base/scalar_op.h"

namespace braze::codegen {

/// How registers hold `dtype`. All that is not computed on, 16-bit floats too, is an integer.
llvm::Type* register_type(llvm::IRBuilder<>& ir, DType dtype, int lanes);

/// `op` of operands of dtype `from`, with the meaning that `ScalarOp` gives it.
llvm::Value* emit_scalar_op(llvm::IRBuilder<>& ir, ScalarOp op,
                            llvm::ArrayRef<llvm::Value*> operands, DType from, DType to);

}  // namespace braze::codegen
