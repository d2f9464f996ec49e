// Timing whole runs, and their kernels.
#include <chrono>

#include "base/ranges.h"
#include "braze/inspect.h"
#include "session/limits.h"
#include "session/state.h"

namespace braze {
namespace {

/// Calls `work` for about `seconds`, and returns the time of each call.
std::vector<double> repeat(double seconds, size_t most, const std::function<void()>& work) {
  constexpr size_t kFewest = 3;
  using Clock = std::chrono::steady_clock;
  std::vector<double> times;
  for (double total = 0; times.size() < kFewest || (total < seconds && times.size() < most);) {
    Clock::time_point start = Clock::now();
    work();
    total += times.emplace_back(std::chrono::duration<double>(Clock::now() - start).count());
  }
  return times;
}

double quantile(std::vector<double> samples, double share) {
  auto at = samples.begin() + static_cast<int64_t>(share * static_cast<double>(samples.size()));
  std::ranges::nth_element(samples, at);
  return *at;
}

}  // namespace

Timing time_runs(const Session& session, const std::vector<Feed>& feeds, double seconds) {
  constexpr size_t kMostRuns = 10'000'000;
  session.run(feeds);
  std::vector<double> times = repeat(seconds, kMostRuns, [&] { session.run(feeds); });
  return {std::ssize(times), quantile(times, 0), quantile(times, 0.5), quantile(times, 0.9)};
}

Profile profile_runs(const Session& session, const std::vector<Feed>& feeds, double seconds) {
  constexpr size_t kMostRuns = 10'000;
  session.run(feeds);
  std::vector<KernelTime> kernels;
  std::vector<std::vector<double>> times;
  repeat(seconds, kMostRuns, [&] {
    kernels.clear();
    session.run(feeds, {}, {.profile = &kernels});
    times.resize(kernels.size());
    for (size_t i = 0; i < kernels.size(); ++i) times[i].push_back(kernels[i].seconds);
  });
  // Like the limits, these show the machine when nothing else disturbs it.
  for (size_t i = 0; i < kernels.size(); ++i) kernels[i].seconds = quantile(times[i], 0.1);

  Session::State& state = session.state();
  const Target& target = state.variants.target();
  MachineLimits limits = measure_limits(target, state.threads);
  return {std::move(kernels), target.cpu, state.threads.size(), limits.flops, limits.bytes};
}

}  // namespace braze
