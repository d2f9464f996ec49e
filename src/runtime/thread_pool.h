#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

namespace braze {

/// Threads that help a caller through a list of tasks.
///
/// A run ends when its tasks are finished, whoever did them, so a worker that the system has
/// descheduled holds up at most the task that it claimed. While one caller has the workers, others
/// work alone. The workers start when they are first needed, and again in a forked child.
class ThreadPool {
 public:
  struct Task {
    int64_t number;
    int64_t previous;  ///< The task of this run that this thread did last, or -1.
    int thread;        ///< Below `size()`.
  };
  using Work = std::function<void(const Task&)>;

  /// `count` includes the caller. 0 means as many as the affinity mask and the CPU quota allow.
  explicit ThreadPool(int count = 0);
  ~ThreadPool();

  int size() const { return count_; }

  /// Calls `work` for each number below `tasks`. It must not throw.
  void run(int64_t tasks, const Work& work);

 private:
  class Crew;
  Crew& crew();

  int count_;
  std::atomic<Crew*> crew_ = nullptr;
};

/// The number of CPUs that this process may keep busy.
int available_cpus();

}  // namespace braze
