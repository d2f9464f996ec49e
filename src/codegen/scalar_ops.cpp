#include "codegen/scalar_ops.h"

#include <llvm/IR/Module.h>

#include "base/error.h"

namespace braze::codegen {
namespace {

using llvm::Value;
using Builder = llvm::IRBuilder<>;
using Operands = llvm::ArrayRef<Value*>;
namespace Intrinsic = llvm::Intrinsic;

int lanes_of(Value* x) {
  auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(x->getType());
  return vector ? static_cast<int>(vector->getNumElements()) : 1;
}

Value* integer(Value* like, int64_t number) {
  return llvm::ConstantInt::getSigned(like->getType(), number);
}

/// Calls the C library's double-precision `name` on each lane.
Value* call_library(Builder& ir, std::string_view name, Operands operands) {
  llvm::Type* type = operands[0]->getType();
  llvm::SmallVector<llvm::Type*> parameters(operands.size(), ir.getDoubleTy());
  llvm::FunctionCallee function = ir.GetInsertBlock()->getModule()->getOrInsertFunction(
      name, llvm::FunctionType::get(ir.getDoubleTy(), parameters, false));
  Value* result = llvm::PoisonValue::get(type);
  for (int lane = 0; lane < lanes_of(operands[0]); ++lane) {
    llvm::SmallVector<Value*> arguments;
    for (Value* operand : operands) {
      Value* element = type->isVectorTy() ? ir.CreateExtractElement(operand, lane) : operand;
      arguments.push_back(ir.CreateFPCast(element, ir.getDoubleTy()));
    }
    Value* element = ir.CreateFPCast(ir.CreateCall(function, arguments), type->getScalarType());
    result = type->isVectorTy() ? ir.CreateInsertElement(result, element, lane) : element;
  }
  return result;
}

/// The comparison and the select are one instruction on x86, which passes on a NaN in `a` alone.
Value* float_extreme(Builder& ir, bool is_max, Value* a, Value* b) {
  if (llvm::isa<llvm::Constant>(a)) std::swap(a, b);
  Value* best = ir.CreateSelect(is_max ? ir.CreateFCmpOGT(b, a) : ir.CreateFCmpOLT(b, a), b, a);
  return ir.CreateSelect(ir.CreateFCmpUNO(b, b), b, best);
}

Value* on_floats(Builder& ir, ScalarOp op, Operands x) {
  switch (op) {
    case ScalarOp::Neg: return ir.CreateFNeg(x[0]);
    case ScalarOp::Abs: return ir.CreateUnaryIntrinsic(Intrinsic::fabs, x[0]);
    case ScalarOp::Sqrt: return ir.CreateUnaryIntrinsic(Intrinsic::sqrt, x[0]);
    case ScalarOp::Floor: return ir.CreateUnaryIntrinsic(Intrinsic::floor, x[0]);
    case ScalarOp::Ceil: return ir.CreateUnaryIntrinsic(Intrinsic::ceil, x[0]);
    case ScalarOp::Round: return ir.CreateUnaryIntrinsic(Intrinsic::roundeven, x[0]);
    case ScalarOp::Add: return ir.CreateFAdd(x[0], x[1]);
    case ScalarOp::Sub: return ir.CreateFSub(x[0], x[1]);
    case ScalarOp::Mul: return ir.CreateFMul(x[0], x[1]);
    case ScalarOp::Div: return ir.CreateFDiv(x[0], x[1]);
    case ScalarOp::Min:
    case ScalarOp::Max: return float_extreme(ir, op == ScalarOp::Max, x[0], x[1]);
    case ScalarOp::Less: return ir.CreateFCmpOLT(x[0], x[1]);
    case ScalarOp::LessEqual: return ir.CreateFCmpOLE(x[0], x[1]);
    case ScalarOp::Equal: return ir.CreateFCmpOEQ(x[0], x[1]);
    case ScalarOp::Fma: return ir.CreateIntrinsic(Intrinsic::fma, {x[0]->getType()}, x);
    case ScalarOp::Rem: return call_library(ir, "fmod", x);
    default: return call_library(ir, to_string(op), x);
  }
}

/// No CPU divides vectors of integers, but doubles are exact enough for 32 bits.
Value* safe_quotient(Builder& ir, bool is_signed, Value* a, Value* b) {
  llvm::Type* type = a->getType();
  if (!type->isVectorTy() || type->getScalarSizeInBits() > 32 || llvm::isa<llvm::Constant>(b)) {
    return is_signed ? ir.CreateSDiv(a, b) : ir.CreateUDiv(a, b);
  }
  llvm::Type* real = type->getWithNewType(ir.getDoubleTy());
  if (is_signed)
    return ir.CreateFPToSI(ir.CreateFDiv(ir.CreateSIToFP(a, real), ir.CreateSIToFP(b, real)), type);
  return ir.CreateFPToUI(ir.CreateFDiv(ir.CreateUIToFP(a, real), ir.CreateUIToFP(b, real)), type);
}

/// The divisors that could trap, 0 and -1, are replaced by 1.
Value* divide(Builder& ir, bool is_signed, bool wants_quotient, Value* a, Value* b) {
  Value* by_zero = ir.CreateICmpEQ(b, integer(b, 0));
  Value* negates = is_signed ? ir.CreateICmpEQ(b, integer(b, -1)) : by_zero;
  Value* divisor = ir.CreateSelect(ir.CreateOr(by_zero, negates), integer(b, 1), b);
  Value* quotient = safe_quotient(ir, is_signed, a, divisor);
  if (!wants_quotient) return ir.CreateSub(a, ir.CreateMul(quotient, divisor));
  return ir.CreateSelect(by_zero, integer(a, 0),
                         ir.CreateSelect(negates, ir.CreateNeg(a), quotient));
}

Value* shift(Builder& ir, ScalarOp op, bool is_signed, Value* a, Value* count) {
  Value* most = integer(a, a->getType()->getScalarSizeInBits() - 1);
  Value* fits = ir.CreateICmpULE(count, most);
  count = ir.CreateSelect(fits, count, most);
  if (op == ScalarOp::Shr && is_signed) return ir.CreateAShr(a, count);
  Value* shifted = op == ScalarOp::Shl ? ir.CreateShl(a, count) : ir.CreateLShr(a, count);
  return ir.CreateSelect(fits, shifted, integer(a, 0));
}

Value* on_integers(Builder& ir, ScalarOp op, Operands x, bool is_signed) {
  auto less = [&](Value* a, Value* b) {
    return is_signed ? ir.CreateICmpSLT(a, b) : ir.CreateICmpULT(a, b);
  };
  switch (op) {
    case ScalarOp::Neg: return ir.CreateNeg(x[0]);
    case ScalarOp::Abs:
      return is_signed ? ir.CreateBinaryIntrinsic(Intrinsic::abs, x[0], ir.getFalse()) : x[0];
    case ScalarOp::Not: return ir.CreateNot(x[0]);
    case ScalarOp::Add: return ir.CreateAdd(x[0], x[1]);
    case ScalarOp::Sub: return ir.CreateSub(x[0], x[1]);
    case ScalarOp::Mul: return ir.CreateMul(x[0], x[1]);
    case ScalarOp::Div:
    case ScalarOp::Rem: return divide(ir, is_signed, op == ScalarOp::Div, x[0], x[1]);
    case ScalarOp::Min: return ir.CreateSelect(less(x[0], x[1]), x[0], x[1]);
    case ScalarOp::Max: return ir.CreateSelect(less(x[1], x[0]), x[0], x[1]);
    case ScalarOp::And: return ir.CreateAnd(x[0], x[1]);
    case ScalarOp::Or: return ir.CreateOr(x[0], x[1]);
    case ScalarOp::Xor: return ir.CreateXor(x[0], x[1]);
    case ScalarOp::Shl:
    case ScalarOp::Shr: return shift(ir, op, is_signed, x[0], x[1]);
    case ScalarOp::Less: return less(x[0], x[1]);
    case ScalarOp::LessEqual: return ir.CreateNot(less(x[1], x[0]));
    case ScalarOp::Equal: return ir.CreateICmpEQ(x[0], x[1]);
    case ScalarOp::Fma: return ir.CreateAdd(ir.CreateMul(x[0], x[1]), x[2]);
    default: bug("{} of integers", op);
  }
}

/// Spelled out, because LLVM's saturating conversion works a lane at a time on x86.
Value* float_to_integer(Builder& ir, Value* x, llvm::Type* type, bool is_signed) {
  unsigned bits = type->getScalarSizeInBits();
  double limit = std::ldexp(1, static_cast<int>(is_signed ? bits - 1 : bits));
  auto real = [&](double number) { return llvm::ConstantFP::get(x->getType(), number); };
  Value* low = real(is_signed ? -limit : 0);
  Value* high = llvm::ConstantInt::get(
      type, is_signed ? llvm::APInt::getSignedMaxValue(bits) : llvm::APInt::getMaxValue(bits));
  if (bits <= 16) {
    if (is_signed) x = ir.CreateSelect(ir.CreateFCmpORD(x, x), x, real(0));
    x = ir.CreateSelect(ir.CreateFCmpOGT(x, low), x, low);
    x = ir.CreateSelect(ir.CreateFCmpOLT(x, real(limit - 1)), x, real(limit - 1));
    return is_signed ? ir.CreateFPToSI(x, type) : ir.CreateFPToUI(x, type);
  }
  x = ir.CreateSelect(ir.CreateFCmpOLT(x, low), low, x);
  Value* inside = ir.CreateSelect(ir.CreateFCmpOLT(x, real(limit)), x, real(0));
  Value* whole = is_signed ? ir.CreateFPToSI(inside, type) : ir.CreateFPToUI(inside, type);
  return ir.CreateSelect(ir.CreateFCmpOGE(x, real(limit)), high, whole);
}

Value* cast(Builder& ir, Value* x, DType from, DType to) {
  llvm::Type* type = register_type(ir, to, lanes_of(x));
  llvm::Type* half = type->getWithNewType(ir.getHalfTy());
  if (from == DType::F16) return ir.CreateFPExt(ir.CreateBitCast(x, half), type);
  if (to == DType::F16) return ir.CreateBitCast(ir.CreateFPTrunc(x, half), type);
  if (to == DType::Bool) {
    Value* zero = llvm::Constant::getNullValue(x->getType());
    return is_float(from) ? ir.CreateFCmpUNE(x, zero) : ir.CreateICmpNE(x, zero);
  }
  if (is_float(from)) {
    return is_float(to) ? ir.CreateFPCast(x, type) : float_to_integer(ir, x, type, is_signed(to));
  }
  if (!is_float(to)) return ir.CreateIntCast(x, type, is_signed(from));
  return is_signed(from) ? ir.CreateSIToFP(x, type) : ir.CreateUIToFP(x, type);
}

}  // namespace

llvm::Type* register_type(Builder& ir, DType dtype, int lanes) {
  llvm::Type* element = dtype == DType::F32    ? ir.getFloatTy()
                        : dtype == DType::F64  ? ir.getDoubleTy()
                        : dtype == DType::Bool ? ir.getInt1Ty()
                                               : ir.getIntNTy(8 * size_of(dtype));
  return lanes == 1 ? element : llvm::FixedVectorType::get(element, lanes);
}

Value* emit_scalar_op(Builder& ir, ScalarOp op, Operands operands, DType from, DType to) {
  if (op == ScalarOp::Select) return ir.CreateSelect(operands[0], operands[1], operands[2]);
  if (op == ScalarOp::Cast) return cast(ir, operands[0], from, to);
  if (op == ScalarOp::Bitcast) {
    return ir.CreateBitCast(operands[0], register_type(ir, to, lanes_of(operands[0])));
  }
  return is_float(from) ? on_floats(ir, op, operands)
                        : on_integers(ir, op, operands, is_signed(from));
}

}  // namespace braze::codegen
