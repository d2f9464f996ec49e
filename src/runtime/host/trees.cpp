#include "runtime/host/trees.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/memory.h"
#include "base/scalar_op.h"
#include "runtime/host/functions.h"

namespace braze::host {
namespace {

#ifdef __x86_64__
#define BRAZE_VECTORISED [[gnu::target_clones("avx512f", "avx2", "default")]]
int64_t vector_bytes() { return __builtin_cpu_supports("avx512f") ? 64 : 32; }
#else
#define BRAZE_VECTORISED
int64_t vector_bytes() { return 16; }
#endif

/// A tree serves this many rows while it is in the first-level cache.
constexpr int64_t kRowsInBlock = 128;

template <class Key>
struct alignas(kCacheLine) Column : std::array<Key, kRowsInBlock> {};

template <class Key>
[[gnu::always_inline]] inline void sweep_keys(const Key* splits, std::span<const uint32_t> nodes,
                                              const Column<Key>* keys, Key* __restrict at) {
  for (Key node : nodes) {
    const Key* key = keys[splits[node + kFeature]].data();
    Key threshold = splits[node + kThreshold];
    Key child = splits[node + kChild];
#pragma GCC unroll 16
    for (int64_t row = 0; row < kRowsInBlock; ++row) {
      Key next = key[row] > threshold ? child + 1 : child;
      at[row] = at[row] == node ? next : at[row];
    }
  }
}

// Clang cannot clone a template for several targets.
BRAZE_VECTORISED void sweep(const uint32_t* splits, std::span<const uint32_t> nodes,
                            const Column<uint32_t>* keys, uint32_t* at) {
  sweep_keys(splits, nodes, keys, at);
}

BRAZE_VECTORISED void sweep(const uint64_t* splits, std::span<const uint32_t> nodes,
                            const Column<uint64_t>* keys, uint64_t* at) {
  sweep_keys(splits, nodes, keys, at);
}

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
  std::span sweeps = inputs[3].values<uint32_t>();
  const int32_t* starts = inputs[4].values<int32_t>().data();
  const int32_t* targets = inputs[5].values<int32_t>().data();
  const double* weights = inputs[6].values<double>().data();
  double* totals = result.values<double>().data();
  int64_t rows = result.shape()[0];
  int64_t features = inputs[0].shape()[1];
  int64_t width = result.shape()[1];

  auto count_votes = [=](int64_t row, size_t node) {
    Key leaf = splits[node + kLeaf];
    for (int32_t vote = starts[leaf]; vote < starts[leaf + 1]; ++vote) {
      double& total = totals[row * width + targets[vote]];
      total = combine(total, weights[vote]);
    }
  };
  auto walk_rows = [&](int64_t first, int64_t count) {
    for (size_t tree = 0; tree < roots.size(); tree += kTreeLanes) {
      for (int64_t row = first; row < first + count; ++row) {
        for (size_t node : descend(splits, &roots[tree], keys + row * features))
          count_votes(row, node);
      }
    }
  };
  auto sweep_rows = [&](int64_t first, int64_t count) {
    std::vector<Column<Key>> columns(features);
    for (int64_t row = 0; row < count; ++row) {
      for (int64_t i = 0; i < features; ++i) columns[i][row] = keys[(first + row) * features + i];
    }
    for (std::span rest = sweeps; Key root : roots) {
      Column<Key> at;
      at.fill(root);
      sweep(splits, rest.subspan(1, rest[0]), columns.data(), at.data());
      rest = rest.subspan(1 + rest[0]);
      for (int64_t row = 0; row < count; ++row) count_votes(first + row, at[row]);
    }
  };

  // Costs are in cycles for a block.
  constexpr int64_t kCostOfWalk = 24;
  int64_t block = std::clamp<int64_t>(rows / threads.size(), 1, kRowsInBlock);
  int64_t walking = block * std::ssize(roots) * kCostOfWalk;
  int64_t sweeping =
      std::ssize(sweeps) * int64_t{sizeof(Column<Key>)} / vector_bytes() + features * kRowsInBlock;
  bool is_swept = !sweeps.empty() && sweeping < walking;
  for_ranges(threads, (rows + block - 1) / block, walking, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin * block; first < end * block; first += block) {
      int64_t count = std::min(block, rows - first);
      is_swept ? sweep_rows(first, count) : walk_rows(first, count);
    }
  });
}

}  // namespace

Results walk_trees(Inputs inputs, ThreadPool& threads) {
  Array result(DType::F64, {inputs[0].shape()[0], inputs[7].values<int64_t>()[0]});
  std::span totals = result.values<double>();
  auto run = [&](double start, auto combine) {
    std::ranges::fill(totals, start);
    inputs[0].dtype() == DType::U32 ? walk<uint32_t>(inputs, threads, result, combine)
                                    : walk<uint64_t>(inputs, threads, result, combine);
  };
  auto combiner = static_cast<ScalarOp>(inputs[8].values<int64_t>()[0]);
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
