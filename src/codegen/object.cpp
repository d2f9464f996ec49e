#include "codegen/object.h"

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Pass.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Scalar.h>

#include <mutex>

#include "base/error.h"
#include "base/ranges.h"
#include "codegen/function.h"

namespace braze::codegen {
namespace {

void set_up_llvm() {
  // Kernels come in the order that they should run in, and LLVM's would move loads up until tiles
  // spill. Their addresses are hoisted already, and strength reduction would take a third longer.
  // Regrouping chains of integer sums would make tiles spill too, as would hoisting the constants
  // of their epilogues.
  std::array options{"braze", "-enable-misched=false", "-disable-lsr",
                     "-x86-machine-combiner=false", "-disable-machine-licm"};
  llvm::cl::ParseCommandLineOptions(options.size(), options.data());
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
}

std::unique_ptr<llvm::TargetMachine> machine_for(const Target& target) {
  static std::once_flag once;
  std::call_once(once, set_up_llvm);
#if LLVM_VERSION_MAJOR < 21
  const std::string& triple = target.triple;
#else
  llvm::Triple triple(target.triple);
#endif
  std::string error;
  const llvm::Target* found = llvm::TargetRegistry::lookupTarget(triple, error);
  invariant(found != nullptr, "{}", error);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(
      found->createTargetMachine(triple, target.cpu, target.features, options, llvm::Reloc::PIC_));
}

/// Some of a program's kernels, which one thread compiles together.
class Unit {
 public:
  Unit(std::span<const loop::Kernel> kernels, const std::vector<int>& chosen, const Target& target)
      : machine_(machine_for(target)) {
    module_.setDataLayout(machine_->createDataLayout());
#if LLVM_VERSION_MAJOR < 21
    module_.setTargetTriple(target.triple);
#else
    module_.setTargetTriple(machine_->getTargetTriple());
#endif
    for (int kernel : chosen) {
      llvm::Function* function =
          emit_function(module_, kernel_name(kernel), kernels[kernel], target);
      function->addFnAttr("prefer-vector-width", std::to_string(8 * target.vector_bytes));
      function->addFnAttr("no-builtins");
    }
    std::string complaint;
    llvm::raw_string_ostream stream(complaint);
    if (llvm::verifyModule(module_, &stream)) bug("{}", complaint);
  }

  std::string print() const {
    std::string text;
    llvm::raw_string_ostream stream(text);
    module_.print(stream, nullptr);
    return text;
  }

  std::string generate(llvm::CodeGenFileType type) {
    llvm::SmallString<0> bytes;
    llvm::raw_svector_ostream stream(bytes);
    llvm::legacy::PassManager passes;
    passes.add(llvm::createTargetTransformInfoWrapperPass(machine_->getTargetIRAnalysis()));
    passes.add(llvm::createCFGSimplificationPass());
    invariant(!machine_->addPassesToEmitFile(passes, stream, nullptr, type), "no code generator");
    passes.run(module_);
    return std::string(bytes);
  }

 private:
  std::unique_ptr<llvm::TargetMachine> machine_;
  llvm::LLVMContext context_;
  llvm::Module module_{"braze", context_};
};

std::vector<int> all_of(std::span<const loop::Kernel> kernels) {
  return interval(0, static_cast<int>(kernels.size()));
}

}  // namespace

std::vector<ObjectCode> compile_kernels(std::span<const loop::Kernel> kernels, const Target& target,
                                        ThreadPool& threads) {
  // Each unit sets up LLVM anew, so there are only enough to keep the threads level.
  constexpr size_t kKernelsPerUnit = 6;
  size_t count = (kernels.size() + kKernelsPerUnit - 1) / kKernelsPerUnit;
  std::vector<ObjectCode> objects(count);
  std::vector<std::exception_ptr> failures(count);
  threads.run(static_cast<int64_t>(count), [&](const ThreadPool::Task& task) {
    size_t unit = task.number;
    try {
      auto chosen = filter(all_of(kernels), [&](size_t kernel) { return kernel % count == unit; });
      std::string object =
          Unit(kernels, chosen, target).generate(llvm::CodeGenFileType::ObjectFile);
      objects[unit] = map(object, [](char byte) { return static_cast<std::byte>(byte); });
    } catch (...) {
      failures[unit] = std::current_exception();
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
  return objects;
}

std::string print_llvm(std::span<const loop::Kernel> kernels, const Target& target) {
  return Unit(kernels, all_of(kernels), target).print();
}

std::string print_assembly(std::span<const loop::Kernel> kernels, const Target& target) {
  return Unit(kernels, all_of(kernels), target).generate(llvm::CodeGenFileType::AssemblyFile);
}

}  // namespace braze::codegen
