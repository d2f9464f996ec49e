#include "codegen/function.h"

#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include "base/error.h"
#include "base/ranges.h"
#include "codegen/dots.h"
#include "codegen/scalar_ops.h"

namespace braze::codegen {
namespace {

using llvm::BasicBlock;
using llvm::Value;
using loop::Instruction;
using loop::Opcode;
using Values = std::vector<Value*>;

/// Weights in a mapped file can lie at any address.
const llvm::Align kAnyAddress(1);

class FunctionEmitter {
 public:
  FunctionEmitter(llvm::Function* function, const loop::Kernel& kernel, const Target& target)
      : function_(function),
        kernel_(kernel),
        target_(target),
        ir_(new_block()),
        values_(kernel.values.size()) {}

  void emit() {
    emit_block(kernel_.blocks[0], {});
    ir_.CreateRetVoid();
  }

 private:
  BasicBlock* new_block() { return BasicBlock::Create(function_->getContext(), "", function_); }

  Values emit_block(const loop::Block& block, const Values& parameters) {
    for (loop::ValueId id : block.body) values_[id] = emit_instruction(id, parameters);
    return pick(values_, block.yields);
  }

  Value* emit_instruction(loop::ValueId id, const Values& parameters) {
    const Instruction& it = kernel_.values[id];
    Values x = pick(values_, it.operands);
    switch (it.opcode) {
      case Opcode::Constant: return constant(it, it.number);
      case Opcode::Lanes: return ir_.CreateStepVector(register_type(ir_, it.dtype, it.lanes));
      case Opcode::Task: return function_->getArg(1);
      case Opcode::Previous: return function_->getArg(3);
      case Opcode::Size: return argument(ir_.getInt64Ty(), kernel_.buffer_count + it.number);
      case Opcode::Buffer: return argument(ir_.getPtrTy(), it.number);
      case Opcode::Scratch: return function_->getArg(2);
      case Opcode::Splat: return ir_.CreateVectorSplat(it.lanes, x[0]);
      case Opcode::Shuffle: return ir_.CreateShuffleVector(x[0], x[1], it.pattern);
      case Opcode::Regroup: return ir_.CreateBitCast(x[0], register_type(ir_, it.dtype, it.lanes));
      case Opcode::Dot: return emit_dot(ir_, target_, x[0], x[1], x[2]);
      case Opcode::Apply:
        return emit_scalar_op(ir_, it.scalar, x, kernel_.values[it.operands.back()].dtype,
                              it.dtype);
      case Opcode::Quotient: return ir_.CreateUDiv(x[0], x[1]);
      case Opcode::Scale: return scale(x[0], x[1]);
      case Opcode::Fold: return fold(it, x[0]);
      case Opcode::Advance: return ir_.CreateGEP(memory_type(it.dtype, 1), x[0], x[1]);
      case Opcode::Load: return load(it, x[0], x.size() > 1 ? x[1] : nullptr);
      case Opcode::Store: return store(it, x[0], x[1], x.size() > 2 ? x[2] : nullptr);
      case Opcode::Prefetch: return prefetch(x[0]);
      case Opcode::Fence:
        return ir_.CreateFence(llvm::AtomicOrdering::Acquire, llvm::SyncScope::SingleThread);
      case Opcode::If:
      case Opcode::Rarely:
        emit_if(x[0], kernel_.blocks[it.number], it.opcode == Opcode::Rarely);
        return nullptr;
      case Opcode::Loop: results_[id] = emit_loop(x, kernel_.blocks[it.number]); return nullptr;
      case Opcode::Parameter: return parameters[it.number];
      case Opcode::Result: return results_[it.operands[0]][it.number];
    }
    bug("unknown opcode");
  }

  llvm::Type* memory_type(DType dtype, int lanes) {
    return register_type(ir_, dtype == DType::Bool ? DType::U8 : dtype, lanes);
  }

  Value* constant(const Instruction& like, uint64_t bits) {
    llvm::Type* type = register_type(ir_, like.dtype, like.lanes);
    llvm::Type* integer = type->getWithNewType(ir_.getIntNTy(type->getScalarSizeInBits()));
    return ir_.CreateBitCast(llvm::ConstantInt::get(integer, bits), type);
  }

  Value* argument(llvm::Type* type, int64_t position) {
    return ir_.CreateLoad(type, ir_.CreateConstGEP1_64(type, function_->getArg(0), position));
  }

  Value* scale(Value* x, Value* n) {
    constexpr int kCurrentRounding = 4;
    return ir_.CreateIntrinsic(llvm::Intrinsic::x86_avx512_mask_scalef_ps_512, {},
                               {x, n, x, ir_.getInt16(0xffff), ir_.getInt32(kCurrentRounding)});
  }

  Value* fold(const Instruction& it, Value* x) {
    for (int half = kernel_.values[it.operands[0]].lanes / 2; half > 0; half /= 2) {
      Values halves{ir_.CreateShuffleVector(x, interval(0, half)),
                    ir_.CreateShuffleVector(x, interval(half, 2 * half))};
      x = emit_scalar_op(ir_, it.scalar, halves, it.dtype, it.dtype);
    }
    return ir_.CreateExtractElement(x, uint64_t{0});
  }

  Value* load(const Instruction& it, Value* pointer, Value* mask) {
    llvm::Type* type = memory_type(it.dtype, it.lanes);
    Value* zero = llvm::Constant::getNullValue(type);
    Value* value = nullptr;
    if (pointer->getType()->isVectorTy()) {
      value = ir_.CreateMaskedGather(type, pointer, kAnyAddress, mask, zero);
    } else if (mask) {
      value = ir_.CreateMaskedLoad(type, pointer, kAnyAddress, mask, zero);
    } else {
      value = ir_.CreateAlignedLoad(type, pointer, kAnyAddress);
    }
    return it.dtype == DType::Bool ? ir_.CreateICmpNE(value, zero) : value;
  }

  Value* store(const Instruction& it, Value* pointer, Value* value, Value* mask) {
    if (it.dtype == DType::Bool) value = ir_.CreateZExt(value, memory_type(it.dtype, it.lanes));
    if (pointer->getType()->isVectorTy()) {
      return ir_.CreateMaskedScatter(value, pointer, kAnyAddress, mask);
    }
    if (mask) return ir_.CreateMaskedStore(value, pointer, kAnyAddress, mask);
    return ir_.CreateAlignedStore(value, pointer, kAnyAddress);
  }

  Value* prefetch(Value* pointer) {
    Value* for_reading = ir_.getInt32(0);
    Value* into_l2 = ir_.getInt32(2);
    Value* of_data = ir_.getInt32(1);
    return ir_.CreateIntrinsic(llvm::Intrinsic::prefetch, {pointer->getType()},
                               {pointer, for_reading, into_l2, of_data});
  }

  void emit_if(Value* condition, const loop::Block& block, bool is_rare) {
    BasicBlock* body = new_block();
    BasicBlock* after = new_block();
    llvm::MDBuilder metadata(ir_.getContext());
    ir_.CreateCondBr(condition, body, after,
                     is_rare ? metadata.createUnlikelyBranchWeights() : nullptr);
    ir_.SetInsertPoint(body);
    emit_block(block, {});
    ir_.CreateBr(after);
    ir_.SetInsertPoint(after);
  }

  /// A guard and a loop that tests at its end, the form that LLVM's back end expects.
  Values emit_loop(const Values& operands, const loop::Block& block) {
    Value* end = operands[1];
    Values initial = join(Values{operands[0]}, part(operands, 2));
    BasicBlock* before = ir_.GetInsertBlock();
    BasicBlock* body = new_block();
    BasicBlock* after = new_block();
    ir_.CreateCondBr(ir_.CreateICmpSLT(initial[0], end), body, after);
    auto start_phis = [&](BasicBlock* in) {
      ir_.SetInsertPoint(in);
      return map(initial, [&](Value* value) {
        llvm::PHINode* phi = ir_.CreatePHI(value->getType(), 2);
        phi->addIncoming(value, before);
        return phi;
      });
    };
    auto carried = start_phis(body);
    Values yields = emit_block(block, {carried.begin(), carried.end()});
    Values next = join(Values{ir_.CreateNSWAdd(carried[0], ir_.getInt64(1))}, yields);
    BasicBlock* latch = ir_.GetInsertBlock();
    ir_.CreateCondBr(ir_.CreateICmpNE(next[0], end), body, after);
    auto last = start_phis(after);
    for (size_t i = 0; i < next.size(); ++i) {
      carried[i]->addIncoming(next[i], latch);
      last[i]->addIncoming(next[i], latch);
    }
    return {last.begin() + 1, last.end()};
  }

  llvm::Function* function_;
  const loop::Kernel& kernel_;
  const Target& target_;
  llvm::IRBuilder<> ir_;
  Values values_;
  std::unordered_map<loop::ValueId, Values> results_;
};

}  // namespace

llvm::Function* emit_function(llvm::Module& module, const std::string& name,
                              const loop::Kernel& kernel, const Target& target) {
  llvm::IRBuilder<> types(module.getContext());
  auto* signature = llvm::FunctionType::get(
      types.getVoidTy(),
      {types.getPtrTy(), types.getInt64Ty(), types.getPtrTy(), types.getInt64Ty()}, false);
  auto* function = llvm::Function::Create(signature, llvm::Function::ExternalLinkage, name, module);
  function->setDoesNotThrow();
  FunctionEmitter(function, kernel, target).emit();
  return function;
}

}  // namespace braze::codegen
