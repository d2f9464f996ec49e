// The host functions. Each does only what primitives cannot: the graph around it converts dtypes,
// moves axes and checks shapes.
#pragma once

#include "runtime/host_call.h"
#include "runtime/thread_pool.h"

namespace braze::host {

using Inputs = std::span<const Array>;
using Results = std::vector<Array>;
using Function = HostSignature;

/// (bool[...]) -> i64[rank, n]: the true positions, in row-major order.
Function non_zero;

/// (i64[..., n], i64 k) -> i64[..., k]: where each row's k least keys are, least first. Of equal
/// keys the earlier comes first.
Function smallest;

/// (i64[n, width], bool sorted) -> for each distinct row its first position i64[m], for each row
/// which of them it is i64[n], and their counts i64[m]. The order is lexicographic if `sorted`,
/// and otherwise that of first appearance.
Function unique_rows;

/// (sorted i64[n, width], i64[..., width]) -> i64[...]: each row's position in the table, or n.
Function find_rows;

/// (f32[batch, n, 4] as two low ends then two high ends, f32[batch, classes, n] scores,
/// bool[batch, classes, n] candidates, i64 most for a class, f32 overlap allowed) -> i64[m, 3]
Function suppress_overlaps;

/// (f64[..., n, 2]) -> the same type: the forward discrete Fourier transform of each row.
Function fourier;

/// (f64[..., n, n]) -> f64[...]
Function determinant;

/// (anything) -> u64: fresh random bits on each call.
Function entropy;

/// See `trees.h`.
Function walk_trees;

/// (string[...]) -> i64[...]: keys that compare as the strings do.
Function rank_strings;

/// (sorted string[n], string[...]) -> i64[...]: each string's position in the table, or n.
Function find_strings;

/// (string[...], string[...]) -> bool[...]
Function equal_strings;

/// (string[...], string[...]) -> string[...]
Function join_strings;

/// (string[...], string delimiter, i64 most splits) -> string[..., most parts] padded with empty
/// strings, and the numbers of parts i64[...]. An empty delimiter stands for runs of white space.
Function split_strings;

/// (string[...], bool upper) -> string[...], by Unicode's one-to-one mappings.
Function change_case;

/// (string[...], string pattern) -> bool[...]: whether all of the string matches, in RE2's syntax.
Function match_pattern;

/// (f32, f64, i64 or u64 [...]) -> string[...]
Function print_numbers;

/// (string[...], a scalar of the dtype wanted) -> f32, f64, i64 or u64 [...]
Function parse_numbers;

/// `shape` without its last `axes` sizes.
inline Extents leading(const Extents& shape, int axes) {
  return {shape.begin(), shape.end() - axes};
}

/// Calls `work(begin, end)` on ranges that tile `count` items, each of about `cost` simple steps.
/// Little work stays on the caller's thread.
template <class Work>
void for_ranges(ThreadPool& threads, int64_t count, int64_t cost, const Work& work) {
  constexpr int64_t kStepsInTask = 1 << 15;
  int64_t step = std::max<int64_t>(kStepsInTask / std::max<int64_t>(cost, 1), 1);
  if (count <= step) return work(0, count);
  threads.run((count + step - 1) / step, [&](const ThreadPool::Task& task) {
    work(task.number * step, std::min(task.number * step + step, count));
  });
}

}  // namespace braze::host
