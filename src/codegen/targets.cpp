#include "codegen/targets.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>
#include <unistd.h>

#include "base/error.h"
#include "base/ranges.h"

namespace braze {
namespace {

struct Family {
  std::string_view name, architecture, cpu;
  std::vector<std::string> features;  ///< Those that tell a member.
  int vector_bytes, vector_registers;
  bool has_scale;
};

/// Within an architecture, the best comes first.
const std::vector<Family>& families() {
  static const std::vector<Family> table = {
      {"avx512",
       "x86_64",
       "x86-64-v4",
       {"avx512f", "avx512bw", "avx512dq", "avx512vl"},
       64,
       32,
       true},
      {"avx2", "x86_64", "x86-64-v3", {"avx2", "fma", "f16c", "bmi2"}, 32, 16, false},
      {"neon", "aarch64", "generic", {}, 16, 32, false},
  };
  return table;
}

bool is_host_of(const Family& family) {
  static const llvm::StringMap<bool> present = llvm::sys::getHostCPUFeatures();
  return llvm::sys::getProcessTriple().starts_with(family.architecture) &&
         std::ranges::all_of(family.features,
                             [](const auto& name) { return present.lookup(name); });
}

Target describe(const Family& family) {
  return {.triple = fmt::format("{}-unknown-linux-gnu", family.architecture),
          .cpu = std::string(family.cpu),
          .features = fmt::format("{}{}", family.features.empty() ? "" : "+",
                                  fmt::join(family.features, ",+")),
          .vector_bytes = family.vector_bytes,
          .vector_registers = family.vector_registers,
          .has_scale = family.has_scale};
}

Target describe_host() {
  auto family = std::ranges::find_if(families(), is_host_of);
  require(family != families().end(), "Braze needs an x86-64 CPU with AVX2, or an AArch64 one");
  Target target = describe(*family);
  target.cpu = llvm::sys::getHostCPUName();
  target.has_byte_dots =
      llvm::sys::getHostCPUFeatures().lookup(target.vector_bytes == 64 ? "avx512vnni" : "avxvnni");
  // With fewer registers, a tile is too small to feed them.
  target.has_spare_adders = target.cpu.starts_with("znver") && target.vector_registers >= 32;
  // A virtual machine may hide features that the CPU's name implies.
  std::vector<std::string> features;
  for (const auto& feature : llvm::sys::getHostCPUFeatures()) {
    features.push_back((feature.second ? "+" : "-") + feature.first().str());
  }
  std::ranges::sort(features);
  target.features = fmt::format("{}", fmt::join(features, ","));
  if (int64_t bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE); bytes > 0) target.l1_bytes = bytes;
  if (int64_t bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0) target.l2_bytes = bytes;
  return target;
}

}  // namespace

Target find_target(std::string_view name) {
  if (name == "host") {
    static const Target host = describe_host();
    return host;
  }
  auto family = std::ranges::find(families(), name, &Family::name);
  require(family != families().end(), "there is no target \"{}\": choose host, {}", name,
          fmt::format("{}", fmt::join(map(families(), &Family::name), ", ")));
  return describe(*family);
}

bool runs_here(const Target& target) {
  auto family = std::ranges::find(families(), target.cpu, &Family::cpu);
  return family == families().end() ? target.cpu == find_target("host").cpu : is_host_of(*family);
}

}  // namespace braze
