#include "ops/recurrence.h"

#include <cmath>

#include "base/ranges.h"
#include "ops/floats.h"
#include "ops/ops.h"

namespace braze::ops {
namespace {

/// `f` of each tensor that is not null.
template <class F>
Tensors map_present(const Tensors& tensors, F f) {
  return map(tensors, [&](Tensor x) { return x ? f(x) : x; });
}

}  // namespace

Tensors recur(const Tensors& state, const Tensors& sequences, const Tensors& fixed,
              const Step& step, bool backward) {
  Graph& graph = sequences[0].graph();
  Dim length = sequences[0].dim(0);
  int64_t carried = std::ssize(state);
  if (length == 1) {
    Tensors results =
        step({state, map_present(sequences, [](Tensor x) { return at(x, 0, 0); }), fixed});
    for (Tensor& x : std::span(results).subspan(carried)) x = unsqueeze(x, {0});
    return results;
  }

  std::shared_ptr<Graph> body = graph.sibling();
  auto declare = [&](Tensor x) { return body->add_input(x.type()); };
  Tensors captured;
  auto capture = [&](Tensor x) { return declare(captured.emplace_back(x)); };
  Tensor trip = body->add_input({DType::I64, {}});
  Tensor position = backward ? (length - 1) - trip : trip;
  Tensors results =
      step({map(state, declare),
            map_present(sequences, [&](Tensor x) { return take(capture(x), position, 0); }),
            map_present(fixed, capture)});
  for (int64_t i = 0; i < carried; ++i) {
    results[i] = with_shape(results[i], state[i].shape(), "the sizes of a state and of the next");
  }
  body->outputs = ids_of(join(Tensors{trip + 1 < length, trip + 1}, results));

  Tensor first = from_size(graph, 0);
  results = part(prim::while_loop(first < length, join(Tensors{first}, state), captured, body), 1);
  for (Tensor& x : std::span(results).subspan(carried)) {
    x = backward ? narrow(x, 0, length - 1, length, -1) : narrow(x, 0, 0, length);
  }
  return results;
}

Tensor running_log_sum_exp(Tensor x, int axis) {
  Tensor terms = cast(move_axis(x, axis, 0), DType::F64);
  Tensor nothing = full(x.graph(), {DType::F64, part(terms.shape(), 1)}, -INFINITY);
  Tensors results = recur({nothing}, {terms}, {}, [](const Moment& now) -> Tensors {
    Tensor total = log_add_exp(now.state[0], now.slices[0]);
    return {total, total};
  });
  return cast(move_axis(results[1], 0, axis), x.dtype());
}

}  // namespace braze::ops
