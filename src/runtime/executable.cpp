#include "runtime/executable.h"

#include <array>

#include "runtime/executor.h"
#include "runtime/loader.h"

namespace braze {

struct Executable::State {
  /// What a run needs to itself.
  struct Workspace {
    Frame frame;
    std::vector<int64_t> symbols;
  };

  Program program;
  LoadedCode code = load(program.objects, program.kernel_count);

  /// Workspaces between runs. There is no lock here for a fork to leave held.
  std::array<std::atomic<Workspace*>, 64> idle{};

  std::unique_ptr<Workspace> borrow() {
    for (auto& slot : idle) {
      if (Workspace* found = slot.load() ? slot.exchange(nullptr) : nullptr) {
        return std::unique_ptr<Workspace>(found);
      }
    }
    return std::make_unique<Workspace>(
        Workspace{Frame(program.main), std::vector<int64_t>(program.symbol_count)});
  }

  void give_back(std::unique_ptr<Workspace> workspace) {
    for (auto& slot : idle) {
      if (workspace) workspace.reset(slot.exchange(workspace.release()));
      if (!workspace) return;
    }
  }
};

Executable::Executable(Program program) : state_(new State{std::move(program)}) {
  state_->program.objects = {};
}

Executable::~Executable() { trim(); }

void Executable::trim() const {
  for (auto& slot : state_->idle) delete slot.exchange(nullptr);
}

std::vector<Array> Executable::run(std::span<const Array> inputs, ThreadPool& threads,
                                   const RunOptions& options, const Allocator& allocate,
                                   const std::vector<bool>& wanted) const {
  std::unique_ptr<State::Workspace> workspace = state_->borrow();
  Executor executor(state_->code.kernels, workspace->symbols, threads, options, allocate);
  std::vector<Array> outputs = executor.run(state_->program.main, workspace->frame, inputs, wanted);
  state_->give_back(std::move(workspace));
  return outputs;
}

}  // namespace braze
