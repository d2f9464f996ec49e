#include "runtime/host/trees.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/scalar_op.h"
#include "runtime/host/functions.h"

namespace braze::host {
namespace {

/// Each group of trees serves this many rows while it is in the first-level cache.
constexpr int64_t kRowsInBlock = 64;

using Lanes = std::array<size_t, kTreeLanes>;

template <class Key>
Lanes descend(const Key* splits, const uint32_t* roots, const Key* keys) {
  Lanes at;
  std::copy_n(roots, kTreeLanes, at.begin());
  auto step = [&] {
    size_t sum = 0;
#pragma GCC unroll kTreeLanes
    for (size_t& node : at) {
      bool is_above = keys[splits[node + kFeature]] > splits[node + kThreshold];
      node = splits[node + kChild] + is_above;
      sum += node;
    }
    return sum;
  };
  // Children lie before their parents, so the sum falls until every lane has reached a leaf.
  while (true) {
    step();
    size_t sum = step();
    if (step() == sum) return at;
  }
}

template <class Key, class Combine>
void walk(Inputs inputs, ThreadPool& threads, const Array& result, Combine combine) {
  const Key* keys = inputs[0].values<Key>().data();
  const Key* splits = inputs[1].values<Key>().data();
  std::span roots = inputs[2].values<uint32_t>();
  const int32_t* starts = inputs[3].values<int32_t>().data();
  const int32_t* targets = inputs[4].values<int32_t>().data();
  const double* weights = inputs[5].values<double>().data();
  double* totals = result.values<double>().data();
  int64_t rows = result.shape()[0];
  int64_t features = inputs[0].shape()[1];
  int64_t width = result.shape()[1];

  auto walk_rows = [&](int64_t begin, int64_t end) {
    for (size_t tree = 0; tree < roots.size(); tree += kTreeLanes) {
      for (int64_t row = begin; row < end; ++row) {
        for (size_t node : descend(splits, &roots[tree], keys + row * features)) {
          Key leaf = splits[node + kLeaf];
          for (int32_t vote = starts[leaf]; vote < starts[leaf + 1]; ++vote) {
            double& total = totals[row * width + targets[vote]];
            total = combine(total, weights[vote]);
          }
        }
      }
    }
  };
  int64_t block = std::clamp<int64_t>(rows / threads.size(), 1, kRowsInBlock);
  int64_t cost = block * std::ssize(roots) * 16;
  for_ranges(threads, (rows + block - 1) / block, cost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) walk_rows(i * block, std::min(i * block + block, rows));
  });
}

}  // namespace

Results walk_trees(Inputs inputs, ThreadPool& threads) {
  Array result(DType::F64, {inputs[0].shape()[0], inputs[6].values<int64_t>()[0]});
  std::span totals = result.values<double>();
  auto run = [&](double start, auto combine) {
    std::ranges::fill(totals, start);
    inputs[0].dtype() == DType::U32 ? walk<uint32_t>(inputs, threads, result, combine)
                                    : walk<uint64_t>(inputs, threads, result, combine);
  };
  auto combiner = static_cast<ScalarOp>(inputs[7].values<int64_t>()[0]);
  if (combiner == ScalarOp::Add) {
    run(0, std::plus());
  } else {
    run(NAN, [&](double a, double b) {
      return combiner == ScalarOp::Min ? std::fmin(a, b) : std::fmax(a, b);
    });
    std::ranges::replace_if(totals, [](double total) { return std::isnan(total); }, 0);
  }
  return {result};
}

}  // namespace braze::host
