#include "compiled.h"

#include "base/ranges.h"
#include "codegen/targets.h"

namespace braze::test {

const std::vector<Target>& test_targets() {
  static const std::vector<Target> targets =
      map(std::vector{"host", "avx512", "avx2", "neon"}, [](const char* name) {
        Target target = find_target(name);
        if (runs_here(target)) return target;
        Target host = find_target("host");
        host.vector_bytes = target.vector_bytes;
        host.vector_registers = target.vector_registers;
        host.has_scale = false;
        return host;
      });
  return targets;
}

std::vector<Array> compile_and_run(const Graph& graph, const std::vector<Array>& inputs,
                                   const Target& target) {
  ThreadPool threads(1);
  return Executable(compile(graph, {.target = target}, threads).program).run(inputs, threads);
}

}  // namespace braze::test
