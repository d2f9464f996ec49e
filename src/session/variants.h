#pragma once

#include <atomic>
#include <mutex>

#include "onnx/import.h"
#include "runtime/executable.h"
#include "session/archive.h"
#include "session/source.h"

namespace braze {

/// A model compiled for the feeds that its interface fits.
struct Variant {
  onnx::Interface interface;
  std::vector<std::string> extra_outputs;
  bool general = false;
  bool guess_finite = true;
  std::unique_ptr<Executable> executable;
};

/// The few most recently used variants of a model. Any number of threads may use it at once.
class Variants {
 public:
  /// Compiles the first variant, unless that takes an example of the inputs.
  Variants(const Source& source, Target target, ThreadPool& threads);

  /// The model's outputs, then the values named by `extra_outputs`. If any of their positions are
  /// `wanted`, the others may be empty.
  std::vector<Value> run(onnx::Feeds feeds, const std::vector<std::string>& extra_outputs,
                         const std::vector<int>& wanted, const RunOptions& options);

  /// The graph that a variant would be compiled from now.
  onnx::Imported import(std::optional<onnx::Feeds> example,
                        const std::vector<std::string>& extra_outputs) const;

  const Target& target() const { return target_; }
  int compilations() const { return compilations_; }

 private:
  using Handle = std::shared_ptr<const Variant>;

  Handle find(onnx::Feeds feeds, const std::vector<std::string>& extra_outputs, bool guess_finite);
  Handle obtain(std::optional<onnx::Feeds> example, const std::vector<std::string>& extra_outputs,
                bool guess_finite);
  Compiled load_or_compile(std::optional<onnx::Feeds> example,
                           const std::vector<std::string>& extra_outputs, bool general,
                           bool guess_finite) const;
  void stop_guessing(const Handle& wrong);

  const Source& source_;
  Target target_;
  ThreadPool& threads_;
  std::atomic<bool> general_ = false;
  std::atomic<int> compilations_ = 0;

  std::mutex mutex_;
  std::vector<Handle> variants_;  ///< The most recently used first.
};

}  // namespace braze
