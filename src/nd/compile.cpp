// A trace is a tape, which suits any sizes that its guards allow. Its first variant is compiled for
// the sizes of the first call. A later call with others gets one in which the sizes that have
// changed are symbols, so there are few variants, and the sizes that never change stay constants.
#include "braze/nd/compile.h"

#include <list>
#include <set>

#include "codegen/targets.h"
#include "nd/eval.h"
#include "nd/runner.h"
#include "nd/tape.h"
#include "session/compile.h"

namespace braze::nd {
namespace {

using Inputs = std::span<const Array>;

/// The dtypes and ranks of the arguments, and their sizes one after another.
class Pattern {
 public:
  explicit Pattern(Inputs inputs) {
    for (const Array& x : inputs) {
      outline_.emplace_back(x.dtype(), x.rank());
      sizes_.insert(sizes_.end(), x.shape().begin(), x.shape().end());
    }
  }

  bool has_outline_of(const Pattern& other) const { return outline_ == other.outline_; }
  bool is_exact() const { return symbols_ == 0; }

  bool fits(Inputs inputs) const {
    if (inputs.size() != outline_.size()) return false;
    Extents values(symbols_);
    auto next = sizes_.begin();
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (outline_[i] != std::pair(inputs[i].dtype(), inputs[i].rank())) return false;
      for (int64_t size : inputs[i].shape()) {
        int64_t wanted = *next++;
        if (wanted < 0 && values[~wanted] == 0) values[~wanted] = std::max<int64_t>(size, 1);
        if (size != (wanted < 0 ? values[~wanted] : wanted)) return false;
      }
    }
    return true;
  }

  /// The narrowest pattern that fits all that this one does, and the `exact` one too.
  Pattern widened(const Pattern& exact) const {
    Pattern result = *this;
    std::vector<std::pair<int64_t, int64_t>> changes;
    for (size_t i = 0; i < sizes_.size(); ++i) {
      if (sizes_[i] != exact.sizes_[i])
        result.sizes_[i] = ~position_in(changes, {sizes_[i], exact.sizes_[i]});
    }
    result.symbols_ = changes.size();
    return result;
  }

  Tensors declare(Graph& graph) const {
    Shape symbols;
    auto next = sizes_.begin();
    return map(outline_, [&](const std::pair<DType, int>& input) {
      size_t known = symbols.size();
      Shape shape = map(interval(0, input.second), [&](int) -> Dim {
        int64_t size = *next++;
        if (~size == std::ssize(symbols)) symbols.push_back(graph.new_symbol({1, sym::kSizes.hi}));
        return size < 0 ? symbols[~size] : size;
      });
      return graph.add_input({input.first, shape}, part(symbols, static_cast<int64_t>(known)));
    });
  }

 private:
  std::vector<std::pair<DType, int>> outline_;
  Extents sizes_;  ///< Symbol `i` is written as `~i`. It stands for any size but 0.
  size_t symbols_ = 0;
};

struct Traced {
  std::shared_ptr<const Tape> tape;
  std::vector<Array> constants;
  int note;

  /// Throws `WrongGuess` if a guard is sure to fail.
  std::unique_ptr<Graph> build(const Pattern& pattern) const {
    auto graph = std::make_unique<Graph>();
    graph->may_guess = !pattern.is_exact();
    Tensors inputs = pattern.declare(*graph);
    for (const Array& constant : constants) inputs.push_back(prim::constant(*graph, constant));
    graph->outputs = ids_of(tape->replay(*graph, inputs));
    return graph;
  }
};

struct Variant {
  Variant(std::shared_ptr<const Traced> from, Pattern sizes)
      : traced(std::move(from)), pattern(std::move(sizes)), runner(traced->build(pattern)) {}

  std::shared_ptr<const Traced> traced;
  Pattern pattern;
  Runner runner;
};

std::shared_ptr<const Traced> trace(const Compilations::Tracer& f, const NdArrays& arguments) {
  int note = 0;
  auto noting = [&](const NdArrays& parameters) {
    Compilations::Results results = f(parameters);
    note = results.note;
    return results.arrays;
  };
  auto [tape, captured] = record(noting, arguments, TraceKind::Compiled);
  std::set<std::shared_ptr<NdArray::State>> given;
  for (const NdArray& x : arguments) given.insert(x.state());
  for (const NdArray& x : captured) {
    require(!given.contains(x.state()),
            "a compiled function uses one of its arguments through a closure, where it would be a "
            "constant: use the parameter, or pass a copy");
  }
  return std::make_shared<const Traced>(Traced{tape, values_of(captured), note});
}

}  // namespace

class Compilations::Cache {
 public:
  using Handle = std::shared_ptr<Variant>;

  Handle find(Inputs inputs) {
    std::scoped_lock lock(mutex_);
    auto found =
        std::ranges::find_if(variants_, [&](const Handle& v) { return v->pattern.fits(inputs); });
    return found == variants_.end() ? nullptr : *found;
  }

  /// A new variant for `inputs`. Unless it `may_widen`, it is for their sizes alone.
  Handle add(Inputs inputs, const NdArrays& arguments, const Tracer& f, bool may_widen) {
    Pattern exact(inputs);
    std::unique_lock lock(mutex_);
    std::vector<Handle> known(variants_.begin(), variants_.end());
    lock.unlock();
    Handle variant = adapt(known, exact, may_widen && std::ranges::none_of(inputs, is_empty));
    if (!variant) variant = std::make_shared<Variant>(trace(f, arguments), exact);

    for (const Handle& old : known) old->runner.trim();
    lock.lock();
    auto first_wide = std::ranges::find_if_not(variants_, is_exact);
    if (variants_.size() >= most_variants(*variant->traced)) {
      bool has_exact = first_wide != variants_.begin();
      variants_.erase(std::prev(has_exact ? first_wide : variants_.end()));
      first_wide = std::ranges::find_if_not(variants_, is_exact);
    }
    variants_.insert(is_exact(variant) ? variants_.begin() : first_wide, variant);
    lock.unlock();
    return variant;
  }

 private:
  /// Each has its own copy of the constants.
  static size_t most_variants(const Traced& traced) {
    int64_t bytes = 1;
    for (const Array& constant : traced.constants) bytes += constant.byte_size();
    return std::clamp<int64_t>((int64_t{1} << 30) / bytes, 4, 64);
  }

  static bool is_exact(const Handle& variant) { return variant->pattern.is_exact(); }
  static bool is_empty(const Array& x) { return x.size() == 0; }

  /// A variant from one of the `known` ones' traces, if the guards of any allow the `exact` sizes.
  static Handle adapt(const std::vector<Handle>& known, const Pattern& exact, bool may_widen) {
    std::vector<const Traced*> refused;
    // The widest pattern of each trace comes first.
    for (const Handle& old : join(filter(known, std::not_fn(is_exact)), filter(known, is_exact))) {
      if (!old->pattern.has_outline_of(exact) || contains(refused, old->traced.get())) continue;
      Handle variant;
      try {
        variant = std::make_shared<Variant>(old->traced, exact);
        if (may_widen)
          variant = std::make_shared<Variant>(old->traced, old->pattern.widened(exact));
      } catch (const WrongGuess&) {
        refused.push_back(old->traced.get());
      } catch (const Error&) {
        if (!variant) throw;  // Otherwise some step needs a size as a number.
      }
      if (variant) return variant;
    }
    return nullptr;
  }

  std::mutex mutex_;
  std::list<Handle> variants_;  ///< The exact ones and then the others, each with the newest first.
};

Compilations::Compilations() : cache_(std::make_unique<Cache>()) {}
Compilations::~Compilations() = default;

Compilations::Results Compilations::call(const NdArrays& arguments, const Tracer& trace,
                                         void (*poll)()) {
  if (is_tracing()) return trace(arguments);
  eval(arguments, poll);
  std::vector<Array> inputs = map(arguments, &NdArray::data);
  auto run = [&](const Cache::Handle& variant) -> Results {
    std::vector<Array> outputs = variant->runner.run(inputs, {.poll = poll});
    return {{std::make_move_iterator(outputs.begin()), std::make_move_iterator(outputs.end())},
            variant->traced->note};
  };
  Cache::Handle variant = cache_->find(inputs);
  try {
    return run(variant ? variant : cache_->add(inputs, arguments, trace, true));
  } catch (const WrongGuess&) {
    return run(cache_->add(inputs, arguments, trace, false));
  }
}

Function compile(Function f) {
  return [f = std::move(f),
          compilations = std::make_shared<Compilations>()](const NdArrays& arguments) {
    auto trace = [&](const NdArrays& parameters) { return Compilations::Results{f(parameters)}; };
    return compilations->call(each_strong(arguments), trace).arrays;
  };
}

std::string explain(const Function& f, const NdArrays& arguments, const std::string& after) {
  require(contains(pass_names(), after), "there is no pass \"{}\": choose from {}", after,
          pass_names());
  auto tracer = [&](const NdArrays& parameters) { return Compilations::Results{f(parameters)}; };
  NdArrays strong = each_strong(arguments);
  std::unique_ptr<Graph> graph = trace(tracer, strong)->build(Pattern(values_of(strong)));
  std::string text;
  std::scoped_lock compiling(compiler_mutex());
  braze::compile(*graph,
                 {.target = find_target("host"),
                  .guess_finite = true,
                  .print = [&](std::string_view ir) { text = ir; },
                  .print_after = after},
                 threads());
  return text;
}

bool is_tracing() { return current_trace() != nullptr; }

}  // namespace braze::nd
