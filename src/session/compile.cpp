#include "session/compile.h"

#include <pthread.h>

#include "base/ranges.h"
#include "codegen/object.h"
#include "codegen/targets.h"
#include "passes/precompute.h"
#include "passes/rewrite.h"
#include "passes/simplify.h"
#include "schedule/arrange.h"
#include "schedule/caches.h"
#include "schedule/lookups.h"
#include "schedule/lower.h"
#include "schedule/pairing.h"
#include "schedule/quantized.h"
#include "schedule/winograd.h"

namespace braze {
namespace {

constexpr std::string_view kPasses[] = {"import",   "simplify", "caches",  "lookup",     "codes",
                                        "winograd", "pair",     "arrange", "precompute", "steps",
                                        "loops",    "llvm",     "assembly"};

std::string print_kernels(const std::vector<loop::Kernel>& kernels) {
  std::string text;
  for (int i = 0; i < std::ssize(kernels); ++i) {
    text += fmt::format("{}:\n{}", kernel_name(i), to_string(kernels[i]));
  }
  return text;
}

class Compiler {
 public:
  Compiler(const CompileOptions& options, ThreadPool& threads)
      : options_(options), threads_(threads) {}

  Compilation compile(const Graph& source) {
    const Target* tiles_for = options_.plain ? nullptr : &options_.target;
    show("import", [&] { return to_string(source); });
    auto graph = simplify(source);
    show("simplify", [&] { return to_string(*graph); });
    if (!options_.plain) graph = schedule::append_to_caches(*graph);
    show("caches", [&] { return to_string(*graph); });
    graph = pass("lookup", *graph, schedule::use_lookups);
    if (!options_.plain) {
      graph = pass("codes", *graph,
                   [&](const Graph& g) { return schedule::use_codes(g, options_.target); });
    }
    if (options_.guess_finite && !options_.plain) {
      graph = pass("winograd", *graph,
                   [&](const Graph& g) { return schedule::use_winograd(g, options_.target); });
      graph = pass("pair", *graph,
                   [&](const Graph& g) { return schedule::pair_products(g, options_.target); });
    }
    graph =
        pass("arrange", *graph, [&](const Graph& g) { return schedule::arrange(g, tiles_for); });
    graph = pass("precompute", *graph, [&](const Graph& g) {
      return precompute(g, std::bind_front(&Compiler::prepare, this));
    });
    return {generate(*graph), std::move(preparations_)};
  }

 private:
  Program generate(const Graph& graph) {
    const Target& target = options_.target;
    schedule::Lowered lowered = schedule::lower(*rewrite_regions(graph, schedule::store_for_host),
                                                {target, threads_.size(), options_.plain});
    const std::vector<loop::Kernel>& kernels = lowered.kernels;
    show("steps", [&] { return to_string(lowered.main); });
    show("loops", [&] { return print_kernels(kernels); });
    show("llvm", [&] { return codegen::print_llvm(kernels, target); });
    show("assembly", [&] { return codegen::print_assembly(kernels, target); });
    return {std::move(lowered.main), graph.symbol_count(), static_cast<int>(kernels.size()),
            codegen::compile_kernels(kernels, target, threads_)};
  }

  /// Weights are prepared by code that is generated like the rest, for this machine.
  std::vector<Array> prepare(std::vector<Array> tables, std::vector<Array> copies,
                             const Graph& computed) {
    CompileOptions here{.target = find_target("host"), .plain = options_.plain};
    Preparation preparation{std::move(tables), std::move(copies),
                            Compiler(here, threads_).generate(computed)};
    std::vector<Array> results = braze::prepare(preparation, threads_);
    preparations_.emplace_back(std::move(preparation), results);
    return results;
  }

  std::unique_ptr<Graph> pass(std::string_view name, const Graph& graph, const GraphPass& rewrite) {
    std::unique_ptr<Graph> result = rewrite_regions(graph, rewrite);
    show(name, [&] { return to_string(*result); });
    return result;
  }

  void show(std::string_view name, const std::function<std::string()>& text) const {
    if (options_.print && options_.print_after == name) options_.print(text());
  }

  const CompileOptions& options_;
  ThreadPool& threads_;
  decltype(Compilation::preparations) preparations_;
};

}  // namespace

std::span<const std::string_view> pass_names() { return kPasses; }

std::mutex& compiler_mutex() {
  static std::mutex mutex;
  [[maybe_unused]] static const int kRegistered =
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
  return mutex;
}

Compilation compile(const Graph& graph, const CompileOptions& options, ThreadPool& threads) {
  try {
    return Compiler(options, threads).compile(graph);
  } catch (const NotFinite&) {  // It was a weight.
    CompileOptions exact = options;
    exact.guess_finite = false;
    return compile(graph, exact, threads);
  }
}

}  // namespace braze
