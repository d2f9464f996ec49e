#include "session/variants.h"

#include <algorithm>

#include "base/ranges.h"
#include "codegen/targets.h"
#include "session/cache.h"

namespace braze {
namespace {

constexpr size_t kMostVariants = 8;

/// What most often tells the examples of two variants apart.
std::pair<int, std::vector<int>> outline_of(const Value& feed) {
  return {static_cast<int>(feed.form), map(feed.parts, &Array::rank)};
}

}  // namespace

Variants::Variants(const Source& source, Target target, ThreadPool& threads)
    : source_(source), target_(std::move(target)), threads_(threads) {
  try {
    obtain({}, {}, true);
  } catch (const onnx::NeedsExample&) {
    source_.release();
  }
}

std::vector<Value> Variants::run(onnx::Feeds feeds, const std::vector<std::string>& extra_outputs,
                                 const std::vector<int>& wanted, const RunOptions& options) {
  for (bool guess_finite = true;;) {
    Handle variant = find(feeds, extra_outputs, guess_finite);
    if (!variant) variant = obtain(feeds, extra_outputs, guess_finite);
    try {
      const onnx::Interface& interface = variant->interface;
      return interface.results(variant->executable->run(interface.arguments(feeds), threads_,
                                                        options, {}, interface.arrays_for(wanted)));
    } catch (const WrongGuess&) {
      if (variant->general) throw;
      stop_guessing(variant);
    } catch (const NotFinite&) {
      guess_finite = false;
    }
  }
}

onnx::Imported Variants::import(std::optional<onnx::Feeds> example,
                                const std::vector<std::string>& extra_outputs) const {
  return import_model(source_.model(),
                      {.example = example, .extra_outputs = extra_outputs, .general = general_});
}

Variants::Handle Variants::find(onnx::Feeds feeds, const std::vector<std::string>& extra_outputs,
                                bool guess_finite) {
  std::scoped_lock lock(mutex_);
  auto found = std::ranges::find_if(variants_, [&](const Handle& variant) {
    return variant->extra_outputs == extra_outputs && variant->guess_finite == guess_finite &&
           variant->interface.fits(feeds);
  });
  if (found == variants_.end()) return nullptr;
  std::rotate(variants_.begin(), found, found + 1);
  return variants_.front();
}

Variants::Handle Variants::obtain(std::optional<onnx::Feeds> example,
                                  const std::vector<std::string>& extra_outputs,
                                  bool guess_finite) {
  std::scoped_lock compiling(compiler_mutex());
  if (Handle made_meanwhile = example ? find(*example, extra_outputs, guess_finite) : nullptr) {
    return made_meanwhile;
  }
  bool general = general_;
  auto [interface, program] = load_or_compile(example, extra_outputs, general, guess_finite);
  auto variant = std::make_shared<const Variant>(
      Variant{std::move(interface), extra_outputs, general, guess_finite,
              std::make_unique<Executable>(std::move(program))});
  source_.release();
  ++compilations_;

  std::scoped_lock lock(mutex_);
  variants_.insert(variants_.begin(), variant);
  if (variants_.size() > kMostVariants) variants_.pop_back();
  return variant;
}

Compiled Variants::load_or_compile(std::optional<onnx::Feeds> example,
                                   const std::vector<std::string>& extra_outputs, bool general,
                                   bool guess_finite) const {
  const onnx::Model& model = source_.model();
  std::string key =
      fmt::format("{}", std::tuple(source_.digest().value_or(""), find_target("host").features,
                                   target_.cpu, target_.features, target_.l1_bytes,
                                   target_.l2_bytes, threads_.size(), extra_outputs, general,
                                   guess_finite, map(example.value_or(onnx::Feeds()), outline_of)));
  // A custom operator's rule may change while the model stays the same.
  bool is_cached = source_.digest() && !has_custom_ops();
  if (std::optional<std::string> bytes = is_cached ? cache::find(key) : std::nullopt) {
    auto fits = [&](const onnx::Interface& interface) {
      return !example || interface.fits(*example);
    };
    if (std::optional<Compiled> found = read_archive(*bytes, source_.weights(), fits, threads_))
      return std::move(*found);
  }
  auto [graph, interface] =
      import_model(model, {.example = example, .extra_outputs = extra_outputs, .general = general});
  Compilation compilation =
      compile(*graph, {.target = target_, .guess_finite = guess_finite}, threads_);
  if (is_cached) cache::store(key, write_archive(interface, compilation, source_.weights()));
  return {std::move(interface), std::move(compilation.program)};
}

void Variants::stop_guessing(const Handle& wrong) {
  general_ = true;
  std::scoped_lock lock(mutex_);
  std::erase(variants_, wrong);
}

}  // namespace braze
