#include "codegen/dots.h"

#include <llvm/IR/IntrinsicsX86.h>

#include "base/ranges.h"

namespace braze::codegen {
namespace {

namespace Intrinsic = llvm::Intrinsic;

struct X86Dot {
  unsigned term_bits, sum_bits, vector_bits;
  std::string_view feature;
  Intrinsic::ID instruction;
};

constexpr X86Dot kX86Dots[] = {
    {8, 32, 512, "+avx512vnni", Intrinsic::x86_avx512_vpdpbusd_512},
    {8, 32, 256, "+avxvnni,", Intrinsic::x86_avx512_vpdpbusd_256},
    {8, 16, 512, "+avx512bw", Intrinsic::x86_avx512_pmaddubs_w_512},
    {8, 16, 256, "+avx2", Intrinsic::x86_avx2_pmadd_ub_sw},
    {16, 32, 512, "+avx512bw", Intrinsic::x86_avx512_pmaddw_d_512},
    {16, 32, 256, "+avx2", Intrinsic::x86_avx2_pmadd_wd},
};

llvm::Value* spell_out(llvm::IRBuilder<>& ir, llvm::Value* a, llvm::Value* b, llvm::Value* sums) {
  llvm::Type* wide = a->getType()->getWithNewType(sums->getType()->getScalarType());
  unsigned term_bits = a->getType()->getScalarSizeInBits();
  llvm::Value* products =
      ir.CreateMul(ir.CreateIntCast(a, wide, term_bits > 8), ir.CreateSExt(b, wide));
  auto lanes =
      static_cast<int>(llvm::cast<llvm::FixedVectorType>(sums->getType())->getNumElements());
  auto terms = static_cast<int>(wide->getScalarSizeInBits() / term_bits);
  for (int term = 0; term < terms; ++term) {
    auto sources = map(interval(0, lanes), [&](int lane) { return lane * terms + term; });
    sums = ir.CreateAdd(sums, ir.CreateShuffleVector(products, sources));
  }
  return sums;
}

}  // namespace

llvm::Value* emit_dot(llvm::IRBuilder<>& ir, const Target& target, llvm::Value* a, llvm::Value* b,
                      llvm::Value* sums) {
  const auto* dot = std::ranges::find_if(kX86Dots, [&](const X86Dot& row) {
    return row.term_bits == a->getType()->getScalarSizeInBits() &&
           row.sum_bits == sums->getType()->getScalarSizeInBits() &&
           row.vector_bits == sums->getType()->getPrimitiveSizeInBits() &&
           target.features.find(row.feature) != std::string::npos;
  });
  if (dot == std::end(kX86Dots)) return spell_out(ir, a, b, sums);
  llvm::FunctionType* type = Intrinsic::getType(ir.getContext(), dot->instruction);
  if (type->getNumParams() == 2)
    return ir.CreateAdd(sums, ir.CreateIntrinsic(dot->instruction, {}, {a, b}));
  auto packed = [&](llvm::Value* x) { return ir.CreateBitCast(x, type->getParamType(1)); };
  return ir.CreateIntrinsic(dot->instruction, {}, {sums, packed(a), packed(b)});
}

}  // namespace braze::codegen
