// Groups stages into kernels.
//
// Stages whose rows depend only on the same rows of one another run together, a block of rows at a
// time, while the block is in the cache. Attention is such a chain (scores, softmax, values),
// however it is spelled. So are a normalisation of a computed row, the three stages of a Winograd
// convolution, and layers whose weights fit in the cache together.
//
// map_chains.h has the chains of elementwise stages.
#pragma once

#include "schedule/partition.h"

namespace braze::schedule {

using Stages = std::vector<const Stage*>;

/// The stages of one kernel.
struct Chain {
  Stages stages;

  /// Those that only the chain reads, from scratch memory. Each overwrites the one before it in its
  /// list.
  std::vector<Stages> locals{};

  enum class Kind : uint8_t { ByRows, InStep, InBands } kind = Kind::ByRows;

  const Stage& last() const { return *stages.back(); }
  bool is_local(const Stage* stage) const;
  std::vector<Product> products() const;

  /// A Winograd convolution has a sheet of rows for each term, and a block has rows of them all.
  int sheet_axes() const { return last().is_transform() ? last().anchor->number : 0; }
  Shape sheets() const;
};

/// In an order in which they can run. With no `target`, each stage is a chain of its own.
std::vector<Chain> find_chains(const Partition& partition, const Target* target, int threads);

}  // namespace braze::schedule
