#include "schedule/pairing.h"

#include <limits>

#include "base/ranges.h"
#include "graph/primitives.h"
#include "ops/ops.h"
#include "passes/constants.h"
#include "passes/rewrite.h"
#include "schedule/cost.h"
#include "schedule/views.h"
#include "schedule/weights.h"

namespace braze::schedule {
namespace {

/// The vector whose element `k` is `cycle[k % cycle.size()]`.
Tensor repeating(Graph& graph, const std::vector<float>& cycle, int64_t count) {
  Tensor once = prim::constant(graph, Array::of(cycle, {std::ssize(cycle)}));
  return prim::copy(prim::view(once, {count}, {sym::index(0, count) % cycle.size()}));
}

/// One side of a product, as rows along the sum, made ready for pairing.
struct Side {
  Tensor unit;    ///< For each row, a power of two near its mean magnitude, or 0 if that is 0.
  Tensor scaled;  ///< The rows in those units, so that neither side drowns the other in a sum.
  Tensor excess;  ///< What the pairs of each row add to its products.

  /// The units are powers of two, so `scaled` fits a `stored` dtype that `x` does.
  Side(Tensor x, DType stored) {
    using namespace ops;
    constexpr double kSmallest = std::numeric_limits<float>::min();
    constexpr int32_t kExponent = 0x7f800000;
    int64_t terms = x.dim(-1).offset();
    Tensor total = prim::reduce(ScalarOp::Add, abs(x), 1);
    Tensor mean = total * (1.0 / static_cast<double>(terms));
    Tensor power = prim::bitcast(prim::bitcast(mean, DType::I32) & kExponent, DType::F32);
    unit = prim::guess_finite(where(equal(total, 0), 0, maximum(power, kSmallest)));

    // Both sides flip the same signs, so that pairs of positive numbers cancel and do not pile up.
    Tensor signs = repeating(x.graph(), {1, 1, 1, -1, 1, 1}, terms);
    scaled = x * along(1.0 / maximum(unit, kSmallest), 0, x.rank()) * signs;
    scaled = cast(prim::copy(cast(scaled, stored)), DType::F32);

    int64_t span = terms / 3 * 3 - 1;
    Tensor firsts = narrow(scaled, -1, 0, span) * repeating(x.graph(), {1, 0, 0}, span);
    excess = prim::contract(firsts, narrow(scaled, -1, 1, span), 1);
  }
};

/// Whether pairing saves clearly more than it costs to prepare each row and to correct its results.
bool is_worth_pairing(const Dim& rows, int64_t terms, int64_t columns, const Target& target) {
  constexpr double kSaving = 0.22;
  constexpr double kLeastGain = 0.06;
  constexpr int64_t kFewestRows = 32;  // With fewer, the time goes into reading the weights.
  constexpr int64_t kFewestWeightsForOneRow = 1 << 17;
  auto vectors = [&](int64_t count) {
    return static_cast<double>(count) / target.lanes(DType::F32);
  };
  double plain_cycles = static_cast<double>(terms) * vectors(columns) / 2;
  double added_cycles = 4 * vectors(terms) + 1.5 * vectors(columns) + 30;
  if (rows.atom() && terms * columns < kFewestWeightsForOneRow) return false;
  return typical(rows) >= kFewestRows && kSaving - added_cycles / plain_cycles > kLeastGain;
}

Tensor pair(Tensor a, Tensor b, int last_axes, const Target& target) {
  using namespace ops;
  int rank = a.rank() - last_axes;
  Shape shape = part(a.shape(), 0, rank);
  Dim terms = product(part(a.shape(), rank));
  schedule::Axes rows = filter(interval(0, rank), [&](int axis) { return varies_along(a, axis); });
  schedule::Axes columns =
      filter(interval(0, rank), [&](int axis) { return varies_along(b, axis); });
  auto own = [&](const schedule::Axes& axes, const schedule::Axes& others) {
    return pick(shape, without(axes, others));
  };
  Shape width = own(columns, rows);
  if (width.size() != 1 || !width[0].is_constant() || !terms.is_constant()) return {};
  if (!is_worth_pairing(product(own(rows, columns)), terms.offset(), width[0].offset(), target) ||
      !looks_trained(b)) {
    return {};
  }

  // Channels, the longest axis of a window, will lie last in memory.
  schedule::Axes summed = by_length(interval(rank, a.rank()), a.shape());
  auto side = [&](Tensor x, const schedule::Axes& axes, DType stored) {
    Tensor kept = keep_axes(x, join(axes, summed));
    return Side(prim::reshape(kept, join(pick(shape, axes), Shape{terms})), stored);
  };
  constexpr int64_t kMostForHalves = 1 << 14;  // A weight is at most twice so many units.
  Side left = side(a, rows, DType::F32);
  Side right = side(
      b, columns, terms.offset() <= kMostForHalves ? half_for(b).value_or(DType::F32) : DType::F32);
  auto operand = [&](const Side& x, const schedule::Axes& axes) {
    return restore_axes(x.scaled, join(axes, schedule::Axes{rank}), join(shape, Shape{terms}));
  };
  Node sums{.op = Op::Contract, .type = {DType::F32, shape}, .number = 1, .is_paired = true};
  sums.inputs = {operand(left, rows).id(), operand(right, columns).id()};
  auto by_row = [&](Tensor x) { return restore_axes(x, rows, shape); };
  auto by_column = [&](Tensor x) { return restore_axes(x, columns, shape); };
  Tensor exact = a.graph().add(sums) - by_row(left.excess) - by_column(right.excess);
  return exact * by_column(right.unit) * by_row(left.unit);
}

}  // namespace

std::unique_ptr<Graph> pair_products(const Graph& source, const Target& target) {
  ConstantTensors constants;
  return rewrite(source, [&](Graph& graph, const Node& node, NodeId) {
    if (!target.has_spare_adders || node.op != Op::Contract || node.type.dtype != DType::F32 ||
        node.code_bits != 0)
      return Tensor();
    Tensor a(&graph, node.inputs[0]);
    Tensor b(&graph, node.inputs[1]);
    if (constants.contains(base_of(a))) std::swap(a, b);
    bool has_weights = constants.contains(base_of(b)) && !constants.contains(base_of(a));
    return has_weights ? pair(a, b, node.number, target) : Tensor();
  });
}

}  // namespace braze::schedule
