#pragma once

#include "braze/nd/array.h"

#pragma GCC visibility push(default)
namespace braze::nd {

/// The traces and the machine code of one function. Any number of threads may call it at once.
class Compilations {
 public:
  /// The results, and a `note` that comes back with those of each call that uses the same trace.
  struct Results {
    NdArrays arrays;
    int note = 0;
  };
  using Tracer = std::function<Results(const NdArrays&)>;

  Compilations();
  ~Compilations();

  /// Calls `trace` only if no earlier trace fits `arguments`. `poll` is as in `RunOptions`.
  Results call(const NdArrays& arguments, const Tracer& trace, void (*poll)() = nullptr);

 private:
  class Cache;
  std::unique_ptr<Cache> cache_;
};

/// `f` as fused machine code. It is traced once for each list of dtypes and ranks.
Function compile(Function f);

/// What `f` is compiled to for these sizes, after one of the passes that `braze explain` names.
std::string explain(const Function& f, const NdArrays& arguments,
                    const std::string& after = "steps");

/// Whether this thread is tracing a function. A compiled one then becomes a part of that.
bool is_tracing();

}  // namespace braze::nd
#pragma GCC visibility pop
