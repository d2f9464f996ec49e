#include "schedule/positions.h"

#include "base/ranges.h"
#include "graph/primitives.h"
#include "graph/symbolic.h"
#include "schedule/views.h"

namespace braze::schedule {
namespace {

/// Has the host check `count <= limit`, unless there are no `positions`.
void check_count(Tensor positions, const Dim& count, const Dim& limit, std::string message,
                 sym::Exprs values) {
  Dim wanted = min(positions.size(), 1) * count;
  if (proves_le(wanted, limit)) return;
  SizeCheck check{wanted, SizeCheck::Relation::LessEqual, limit, std::move(message),
                  std::move(values)};
  prim::make(positions.graph(), {.op = Op::Check, .check = std::move(check)});
}

/// The Iota `position` if the host can vouch for it, or else a stored one, which kernels check.
Tensor guard_iota(Tensor position, const Dim& extent) {
  const sym::Expr& value = position->index[0];
  Axes varying =
      filter(interval(0, position.rank()), [&](int axis) { return varies_along(position, axis); });
  if (never_wraps(value) && proves_le(0, value)) {
    if (proves_lt(value, extent)) return position;
    auto rises = [&](int axis) {
      std::optional<sym::Expr> step = slope(value, axes_of(position.shape())[axis]);
      return step && proves_le(0, *step);
    };
    if (std::ranges::all_of(varying, rises)) {
      sym::Expr last =
          substitute(value, map(position.shape(), [](const Dim& size) { return size - 1; }));
      check_count(position, last + 1, extent, "index {} is out of range [{}, {}]",
                  {last, -extent, extent - 1});
      return position;
    }
  }
  return restore_axes(prim::copy(keep_axes(position, varying)), varying, position.shape());
}

}  // namespace

Tensor guard_positions(Graph& graph, Node node) {
  Tensor x(&graph, node.inputs[0]);
  check_count({&graph, node.inputs.back()}, 1, x.size(),
              "an index is out of range, as the tensor is empty", {});
  for (int axis = 0; axis < x.rank(); ++axis) {
    NodeId& position = node.inputs[node.inputs.size() - x.rank() + axis];
    if (graph[position].op == Op::Iota) position = guard_iota({&graph, position}, x.dim(axis)).id();
  }
  return prim::make(graph, std::move(node));
}

}  // namespace braze::schedule
