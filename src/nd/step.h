// A lazy array is a result of a step: a formula over `ops`, and the arrays that it takes. Tracing
// makes the same steps, from placeholders. A formula runs once when its step is made, to find the
// types, and again for each graph that the step becomes a part of.
#pragma once

#include <atomic>
#include <mutex>

#include "base/error.h"
#include "base/ranges.h"
#include "braze/nd/array.h"
#include "ops/ops.h"

namespace braze::nd {

/// What a formula is given.
struct Operands {
  Graph& graph;
  Tensors tensors;
  Shape sizes{};

  Tensor operator[](size_t i) const { return i < tensors.size() ? tensors[i] : Tensor(); }
};

using Formula = std::function<Tensors(const Operands&)>;

enum class TraceKind : uint8_t {
  Part,  ///< It runs at most once for each run of what is around it.
  Loop,
  Compiled,  ///< The sizes of its parameters may change too.
};

/// One call of a function that is being traced.
struct Trace {
  TraceKind kind;
  std::shared_ptr<Trace> outer;
  uint64_t serial;  ///< The steps that it makes have greater ones.
  std::atomic<bool> is_over = false;
  NdArrays guards{};  ///< Each holds if a size that the function read has the same value.
};

struct Step {
  std::shared_ptr<const Formula> formula;
  NdArrays inputs;
  uint64_t serial;
  std::vector<std::weak_ptr<NdArray::State>> results{};

  ~Step();
};

struct NdArray::State {
  static constexpr int64_t kUnknown = -1;

  DType dtype;
  Extents shape;  ///< In the call being traced, if any. A size that depends on data is `kUnknown`.
  bool is_weak = false;
  bool has_open_shape = false;       ///< Whether another call may give it another.
  std::optional<int64_t> example{};  ///< Its value, if sizes alone decide that.
  std::shared_ptr<Trace> trace{};    ///< The innermost that it depends on.

  // Until it is computed, `step_mutex` guards these. A placeholder has no step and no data.
  std::shared_ptr<Step> step{};
  int number = 0;
  Array data{};
  std::atomic<bool> is_computed = false;
};

std::mutex& step_mutex();
uint64_t next_serial();

/// The innermost trace on this thread, or null.
std::shared_ptr<Trace>& current_trace();

/// The innermost that any of `arrays` depends on, or null. One that is over is an error.
std::shared_ptr<Trace> innermost_trace(const NdArrays& arrays);

/// A step. The formula finds the values of `sizes` in its operands.
NdArrays apply_all(NdArrays inputs, const Sizes& sizes, Formula formula);

/// The same for a formula with one result.
NdArray apply(NdArrays inputs, const Sizes& sizes, std::function<Tensor(const Operands&)> formula);

/// The same for arithmetic in `dtype`, which the inputs are converted to. Halves are widened for
/// the formula, and a float that it gives is narrowed again.
NdArray calculate(DType dtype, NdArrays inputs, std::function<Tensor(const Operands&)> formula);

/// `arrays` in their common dtype, and none of them weak.
NdArrays promoted(const NdArrays& arrays);

/// `arrays`, of which each weak one has the dtype that it would alone.
NdArrays each_strong(const NdArrays& arrays);

/// Their common dtype if that is a float, and otherwise f32.
DType float_type(const NdArrays& arrays);

/// `x` as `dtype`. A weak integer must lie in its range.
NdArray converted(const NdArray& x, DType dtype);

/// Those of `arrays` that are there.
NdArrays present(const std::vector<std::optional<NdArray>>& arrays);

/// `axes`, or all those of `x`.
Extents axes_or_all(const Axes& axes, const NdArray& x);

}  // namespace braze::nd
