#include "runtime/thread_pool.h"

#include <pthread.h>
#include <sched.h>

#include <chrono>
#include <fstream>
#include <thread>

#include "base/error.h"
#include "base/memory.h"

namespace braze {
namespace {

constexpr int kMostThreads = 1024;
constexpr int64_t kMostTasks = INT32_MAX;

/// Counts the forks that led to this process.
int generation() {
  static int forks = 0;
  [[maybe_unused]] static int registered = pthread_atfork(nullptr, nullptr, [] { ++forks; });
  return forks;
}

/// Spins on `done`, yielding now and then, and gives up after `patience`.
template <class Done>
bool await(Done done, std::chrono::microseconds patience) {
  using Clock = std::chrono::steady_clock;
  for (Clock::time_point start;;) {
    for (int spin = 0; spin < 256; ++spin) {
      if (done()) return true;
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
    if (start == Clock::time_point()) start = Clock::now();
    if (Clock::now() - start > patience) return false;
    std::this_thread::yield();
  }
}

}  // namespace

class ThreadPool::Crew {
 public:
  explicit Crew(int count) : shares_(count) {
    try {
      for (int thread = 1; thread < count; ++thread) {
        workers_.emplace_back([this, thread] { serve(thread); });
      }
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
      // The threads that did start take over the shares of those that could not.
    }
  }

  ~Crew() {
    stopping_ = true;
    announce();
  }

  bool is_inherited() const { return generation_ != generation(); }

  /// Does nothing and returns false if another caller has the crew.
  bool try_run(int64_t tasks, const Work& work) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    work_ = &work;
    unfinished_.store(tasks, std::memory_order_relaxed);
    auto boundary = [&](int64_t thread) {
      return static_cast<int32_t>((tasks * thread + std::ssize(shares_) - 1) / std::ssize(shares_));
    };
    for (int thread = 0; thread < std::ssize(shares_); ++thread) {
      shares_[thread].range.store({boundary(thread), boundary(thread + 1)},
                                  std::memory_order_release);
    }
    announce();
    drain(0);
    while (!await([&] { return unfinished_.load(std::memory_order_acquire) == 0; }, kPatience)) {
    }
    busy_.store(false, std::memory_order_release);
    return true;
  }

 private:
  static constexpr std::chrono::microseconds kPatience{500};

  struct alignas(8) Range {
    int32_t begin, end;
  };

  /// A thread's own tasks, which are neighbours and so share data. Others steal from the far end.
  struct alignas(2 * kCacheLine) Share {
    std::atomic<Range> range{};

    int claim(bool front) {
      for (Range left = range.load(std::memory_order_relaxed); left.begin < left.end;) {
        Range rest = front ? Range{left.begin + 1, left.end} : Range{left.begin, left.end - 1};
        if (range.compare_exchange_weak(left, rest, std::memory_order_acquire)) {
          return front ? left.begin : rest.end;
        }
      }
      return -1;
    }
  };

  void announce() {
    ++round_;
    if (sleepers_ > 0) round_.notify_all();
  }

  // A claimed task keeps its run from ending, so `work_` is that run's however late this thread is.
  void drain(int thread) {
    int64_t finished = 0;
    int previous = -1;
    for (size_t i = 0; i < shares_.size(); ++i) {
      Share& share = shares_[(thread + i) % shares_.size()];
      for (int task = 0; (task = share.claim(i == 0)) >= 0; ++finished, previous = task) {
        (*work_)({task, previous, thread});
      }
    }
    if (finished > 0) unfinished_.fetch_sub(finished, std::memory_order_release);
  }

  void serve(int thread) {
    for (int seen = round_; !stopping_; seen = round_) {
      drain(thread);
      if (await([&] { return round_.load(std::memory_order_relaxed) != seen; }, kPatience))
        continue;
      ++sleepers_;
      round_.wait(seen);
      --sleepers_;
    }
  }

  const int generation_ = generation();
  std::vector<Share> shares_;
  alignas(kCacheLine) std::atomic<bool> busy_ = false;
  alignas(kCacheLine) std::atomic<int64_t> unfinished_ = 0;
  alignas(kCacheLine) std::atomic<int> round_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::atomic<bool> stopping_ = false;
  const Work* work_ = nullptr;
  std::vector<std::jthread> workers_;
};

ThreadPool::ThreadPool(int count) : count_(count == 0 ? available_cpus() : count) {
  require(0 <= count && count <= kMostThreads, "the thread count must be from 0 to {}, not {}",
          kMostThreads, count);
}

// An inherited crew is abandoned, here and below: its threads do not exist, and cannot be joined.
ThreadPool::~ThreadPool() {
  if (Crew* crew = crew_; crew && !crew->is_inherited()) delete crew;
}

ThreadPool::Crew& ThreadPool::crew() {
  Crew* current = crew_;
  if (current && !current->is_inherited()) return *current;
  auto fresh = std::make_unique<Crew>(count_);
  return crew_.compare_exchange_strong(current, fresh.get()) ? *fresh.release() : *current;
}

void ThreadPool::run(int64_t tasks, const Work& work) {
  if (count_ > 1 && tasks > 1 && tasks <= kMostTasks && crew().try_run(tasks, work)) return;
  for (int64_t task = 0; task < tasks; ++task) work({task, task - 1, 0});
}

int available_cpus() {
  cpu_set_t allowed;
  int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                  ? CPU_COUNT(&allowed)
                  : static_cast<int>(std::thread::hardware_concurrency());
  // A container's limit, under either version of cgroups. "max" and -1 both mean that there is
  // none.
  int64_t quota = 0;
  int64_t period = 0;
  std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period;
  std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> quota;
  std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period;
  if (quota > 0 && period > 0) count = static_cast<int>(std::min<int64_t>(count, quota / period));
  return std::clamp(count, 1, kMostThreads);
}

}  // namespace braze
