// A random graph under construction. Its nodes are added as they are, with nothing folded.
//
// Each float value carries bounds on its size and on its error. Most are small whole numbers, which
// any order of summation gives exactly, so that comparisons and casts of them must agree too.
#pragma once

#include <cmath>

#include "graph/graph.h"
#include "random.h"

namespace braze::test {

struct Value : Tensor {
  double bound = HUGE_VAL;  ///< On the absolute value. Without one it may be any float, even NaN.
  double error = 0;         ///< How far two correct implementations may differ.

  bool is_exact() const { return error == 0; }
  bool is_bounded() const { return !is_float(dtype()) || bound < 1e5; }
};

/// What the elements of a leaf are.
enum class Content : uint8_t {
  Whole,  ///< From -3 to 3.
  Real,   ///< From -1 to 1.
  Any,
};

Array random_array(Random& random, DType dtype, const Extents& shape, Content content);

/// What a graph shares with its regions.
struct Context {
  Random random;
  bool is_large = false;
  bool is_trained = false;  ///< Whether layers are wide and regular, with real constant weights.
  sym::Exprs sizes;         ///< The symbols that the inputs bind.
  std::vector<int64_t> largest;  ///< Of each symbol.
  std::vector<Content> inputs;
};

class Draft {
 public:
  Draft(Graph& graph, Context& context, bool is_region)
      : graph(graph), context(context), random(context.random), is_region_(is_region) {}

  Dim size();
  Shape shape(int rank);
  int64_t largest(const Dim& size) const { return evaluate(size, context.largest); }
  void set_largest(const Dim& symbol, int64_t value);

  /// An input, a constant, or a view of a constant.
  Value leaf(const Type& type, Content content);
  Value constant(const Type& type, Content content);
  Value number(double value, const Type& type);

  /// A recent value that satisfies `fits`, or else a new leaf of `dtype`.
  Value choose(const std::function<bool(const Value&)>& fits, DType dtype);

  /// A value of `type`: an earlier one, a broadcast, or a leaf.
  Value operand(const Type& type, const std::function<bool(const Value&)>& fits);

  Value add(Node node, double bound = HUGE_VAL, double error = 0);
  Value map(ScalarOp op, const std::vector<Value>& inputs, std::optional<DType> dtype = {});
  Value view(Value x, const Shape& shape, Index index);
  Value iota(const Shape& shape, sym::Expr value);
  Value permute(Value x, const std::vector<int>& order);
  Value reshape(Value x, const Shape& shape);
  Value concat(const std::vector<Value>& pieces, int axis);
  Value reduce(ScalarOp combiner, Value x, int axes);
  Value contract(Value a, Value b, int axes);

  Graph& graph;
  Context& context;
  Random& random;
  std::vector<Value> pool;  ///< What the steps so far have made.

 private:
  bool is_region_;
};

}  // namespace braze::test
