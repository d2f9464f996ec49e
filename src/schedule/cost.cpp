#include "schedule/cost.h"

#include "schedule/loops.h"

namespace braze::schedule {
namespace {

int64_t flops_per_position(const Stage& stage) {
  return estimate(flops_of(stage)) / std::max<int64_t>(estimate(product(stage.shape())), 1);
}

}  // namespace

Dim flops_of(const Stage& stage) {
  if (stage.product) return 2 * stage.product->contraction.input(0).size();
  Dim flops;
  for (Tensor x : stage.members) {
    if (x->op == Op::Map) flops += info(*x->scalar).cost * x.size();
    if (x->op == Op::Reduce || x->op == Op::Scan) flops += x.input(0).size();
    if (x->op == Op::Transform) flops += 3 * x->number * x.input(0).size();
    if (x->op == Op::Contract) flops += 2 * x.input(0).size();
  }
  return flops;
}

int64_t positions_per_task(const Stage& stage) {
  constexpr int64_t kTaskFlops = 1 << 15;  // About a microsecond, which dwarfs claiming it.
  constexpr int64_t kCostOfStore = 4;
  return std::max<int64_t>(kTaskFlops / (flops_per_position(stage) + kCostOfStore), 1);
}

int run_length(const Dim& extent, const Target& target) {
  int longest = target.vector_registers / 4;
  for (int length = longest; length > longest / 2; --length) {
    if (extent % length == 0) return length;
  }
  return static_cast<int>(std::clamp<int64_t>(extent.range().hi, 1, longest / 2));
}

loop::Width width_for(const Stage& stage, const Dim& extent, const Target& target) {
  // A CPU overlaps short chains of dependent instructions by itself. Very long ones cost too much
  // to compile several times.
  constexpr int64_t kShortChain = 12;
  constexpr int64_t kLongChain = 128;
  int lanes = lanes_for(extent, target);
  int64_t chain = flops_per_position(stage);
  int64_t most = kShortChain < chain && chain < kLongChain ? target.vector_registers / 8 : 1;
  return {lanes, static_cast<int>(std::clamp<int64_t>(extent.range().hi / lanes, 1, most))};
}

}  // namespace braze::schedule
