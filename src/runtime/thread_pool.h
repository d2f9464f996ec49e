#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace braze {

/// Threads that help a caller through a list of tasks.
///
/// A run ends when its tasks are finished, whoever did them, so a helper that the system has
/// descheduled holds up at most the task that it claimed. While one caller has the helpers, others
/// work alone. The helpers come back in a forked child.
class ThreadPool {
 public:
  /// `count` includes the caller. 0 means as many as the affinity mask and the CPU quota allow.
  explicit ThreadPool(int count = 0);
  ~ThreadPool();

  int size() const { return count_; }

  /// Calls `work(task, thread)` for each task below `tasks`, with `thread` below `size()`.
  /// `work` must not throw.
  void run(int64_t tasks, const std::function<void(int64_t task, int thread)>& work);

 private:
  class Crew;
  int count_;
  std::unique_ptr<Crew> crew_;
};

/// The number of CPUs that this process may keep busy.
int available_cpus();

}  // namespace braze
