// The tables that `walk_trees` reads.
//
// Its inputs are (keys[rows, features], splits[pairs * kPairWords], roots u32[groups * kTreeLanes],
// sweeps u32[...], starts i32[leaves + 1], targets i32[votes], weights f64[votes], i64 number of
// targets, i64 `ScalarOp` that combines votes), and its result is f64[rows, targets]. Keys and
// splits are both u32 or both u64.
//
// Every split is the one test `key > threshold`, so a step needs no branch. Its two children lie
// side by side in one pair of `splits`, with their fields interleaved, and a node is named by the
// position of its first field. A leaf is a split that nothing exceeds and that is its own child.
//
// Many rows take a small tree together, in vectors, by visiting each of its splits. For each root,
// `sweeps` has the number of those and then their names, parents first. Large trees leave it empty.
#pragma once

namespace braze::host {

/// Where a node's fields lie, counted from its name.
enum TreeField {
  kFeature = 0,
  kThreshold = 2,
  kChild = 4,  ///< The next node if the test fails. The other child follows it.
  kLeaf = 6,   ///< A leaf's votes run from `starts[leaf]` up to `starts[leaf + 1]`.
  kPairWords = 8,
};

/// Trees are walked this many at once, so that their loads overlap.
inline constexpr int kTreeLanes = 8;

}  // namespace braze::host
