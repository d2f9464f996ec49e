// Groups stages into kernels.
//
// Stages whose rows depend only on the same rows of one another run together, a block of rows at a
// time, while the block is in the cache. Attention is such a chain (scores, softmax, values),
// however it is spelled, and so is a softmax or a normalisation of a computed row.
#pragma once

#include "schedule/partition.h"

namespace braze::schedule {

/// The stages of one kernel.
struct Chain {
  std::vector<const Stage*> stages;
  std::vector<const Stage*> local{};  ///< Those that only the chain reads, from scratch memory.
};

/// In an order in which they can run. With no `target`, each stage is a chain of its own.
std::vector<Chain> find_chains(const Partition& partition, const Target* target);

/// The product that decides how a chain's rows fall into groups, if it has one.
const Product* product_in(const Chain& chain);

}  // namespace braze::schedule
