#include "nd/runner.h"

#include "codegen/targets.h"
#include "session/compile.h"

namespace braze::nd {

ThreadPool& threads() {
  static auto* pool = new ThreadPool;  // It outlives any thread that runs on while others exit.
  return *pool;
}

std::vector<Array> Runner::run(std::span<const Array> inputs, const RunOptions& options) {
  try {
    return code(true).run(inputs, threads(), options);
  } catch (const NotFinite&) {
    return code(false).run(inputs, threads(), options);
  }
}

void Runner::trim() {
  for (size_t i = 0; i < code_.size(); ++i) {
    if (is_compiled_[i]) code_[i]->trim();
  }
}

const Executable& Runner::code(bool guess_finite) {
  if (is_compiled_[guess_finite]) return *code_[guess_finite];
  std::scoped_lock compiling(compiler_mutex());
  if (!code_[guess_finite]) {
    CompileOptions options{.target = find_target("host"), .guess_finite = guess_finite};
    code_[guess_finite] =
        std::make_unique<Executable>(braze::compile(*graph_, options, threads()).program);
    is_compiled_[guess_finite] = true;
  }
  return *code_[guess_finite];
}

}  // namespace braze::nd
