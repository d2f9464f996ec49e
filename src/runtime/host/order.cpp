// Selection, sorting and searching, all on integer keys.
#include <algorithm>
#include <array>
#include <numeric>

#include "runtime/host/functions.h"

namespace braze::host {
namespace {

/// The rows of an i64 array along its last axis.
class Rows {
 public:
  explicit Rows(const Array& array)
      : keys_(array.values<int64_t>()), width_(array.shape().back()) {}
  std::span<int64_t> operator[](int64_t row) const { return keys_.subspan(row * width_, width_); }

 private:
  std::span<int64_t> keys_;
  int64_t width_;
};

std::vector<int64_t> first_integers(int64_t count) {
  std::vector<int64_t> result(count);
  std::iota(result.begin(), result.end(), 0);
  return result;
}

/// Keeps the best so far in order, which is quickest for a few.
void find_few_smallest(std::span<const int64_t> keys, std::span<int64_t> positions) {
  int64_t k = std::ssize(positions);
  auto insert = [&](int64_t i, int64_t place) {
    for (; place > 0 && keys[positions[place - 1]] > keys[i]; --place)
      positions[place] = positions[place - 1];
    positions[place] = i;
    return keys[positions[std::min(i, k - 1)]];
  };
  int64_t limit = 0;
  for (int64_t i = 0; i < k; ++i) limit = insert(i, i);
  for (int64_t i = k; i < std::ssize(keys); ++i) {
    if (keys[i] < limit) [[unlikely]]
      limit = insert(i, k - 1);
  }
}

/// Keeps candidates until there are twice as many as wanted, then drops the worse half. Most keys
/// cost one comparison, and no order of the keys takes more than linear time before the last sort.
void find_smallest(std::span<const int64_t> keys, std::span<int64_t> positions) {
  std::vector<std::pair<int64_t, int64_t>> kept;
  int64_t k = std::ssize(positions);
  int64_t room = std::min(2 * k + 32, std::ssize(keys));
  kept.reserve(room);
  auto drop_worst = [&] {
    std::nth_element(kept.begin(), kept.begin() + k - 1, kept.end());
    kept.resize(k);
    return kept.back().first;
  };
  for (int64_t i = 0; i < room; ++i) kept.emplace_back(keys[i], i);
  int64_t limit = drop_worst();
  for (int64_t i = room; i < std::ssize(keys); ++i) {
    if (keys[i] >= limit) continue;
    kept.emplace_back(keys[i], i);
    if (std::ssize(kept) == room) limit = drop_worst();
  }
  drop_worst();
  std::ranges::sort(kept);
  std::ranges::transform(kept, positions.begin(), [](auto pair) { return pair.second; });
}

/// Sorts all the keys, byte by byte from the lowest, which is quickest for many.
void find_many_smallest(std::span<const int64_t> keys, std::span<int64_t> positions) {
  constexpr int kDigits = 256;
  auto [least, most] = std::ranges::minmax(keys);
  std::vector<std::pair<uint64_t, int64_t>> sorted(keys.size());
  std::vector next = sorted;
  for (int64_t i = 0; i < std::ssize(keys); ++i)
    sorted[i] = {static_cast<uint64_t>(keys[i]) - least, i};
  for (int shift = 0; shift < 64 && (static_cast<uint64_t>(most) - least) >> shift != 0;
       shift += 8) {
    std::array<int64_t, kDigits> starts{};
    for (const auto& entry : sorted) ++starts[(entry.first >> shift) % kDigits];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), int64_t{0});
    for (const auto& entry : sorted) next[starts[(entry.first >> shift) % kDigits]++] = entry;
    sorted.swap(next);
  }
  for (size_t i = 0; i < positions.size(); ++i) positions[i] = sorted[i].second;
}

}  // namespace

Results smallest(Inputs inputs, ThreadPool& threads) {
  Extents shape = inputs[0].shape();
  int64_t width = shape.back();
  shape.back() = inputs[1].values<int64_t>()[0];
  Array result(DType::I64, shape);
  if (result.size() == 0) return {result};
  Rows keys(inputs[0]);
  Rows positions(result);
  constexpr int64_t kFew = 16;
  bool wants_many = shape.back() >= std::max(4 * kFew, width / 8);
  auto find = shape.back() <= kFew ? find_few_smallest
              : wants_many         ? find_many_smallest
                                   : find_smallest;
  for_ranges(threads, result.size() / shape.back(), width + 32 * shape.back(),
             [&](int64_t begin, int64_t end) {
               for (int64_t row = begin; row < end; ++row) find(keys[row], positions[row]);
             });
  return {result};
}

Results unique_rows(Inputs inputs, ThreadPool&) {
  Rows rows(inputs[0]);
  int64_t count = inputs[0].shape()[0];
  std::vector<int64_t> order = first_integers(count);
  std::ranges::sort(order, [&](int64_t a, int64_t b) {
    auto [left, right] = std::ranges::mismatch(rows[a], rows[b]);
    return left == rows[a].end() ? a < b : *left < *right;
  });

  std::vector<std::span<const int64_t>> runs;
  for (int64_t begin = 0, end = 0; begin < count; begin = end) {
    while (end < count && std::ranges::equal(rows[order[begin]], rows[order[end]])) ++end;
    runs.emplace_back(&order[begin], end - begin);
  }
  if (!inputs[1].values<bool>()[0]) std::ranges::sort(runs, {}, [](auto run) { return run[0]; });

  Array firsts(DType::I64, {std::ssize(runs)});
  Array kinds(DType::I64, {count});
  Array counts(DType::I64, {std::ssize(runs)});
  for (int64_t kind = 0; kind < std::ssize(runs); ++kind) {
    firsts.values<int64_t>()[kind] = runs[kind][0];
    counts.values<int64_t>()[kind] = std::ssize(runs[kind]);
    for (int64_t row : runs[kind]) kinds.values<int64_t>()[row] = kind;
  }
  return {firsts, kinds, counts};
}

Results find_rows(Inputs inputs, ThreadPool& threads) {
  Rows table(inputs[0]);
  Rows wanted(inputs[1]);
  int64_t count = inputs[0].shape()[0];
  Array result(DType::I64, leading(inputs[1].shape(), 1));
  std::span positions = result.values<int64_t>();
  for_ranges(threads, result.size(), 64, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      int64_t low = 0;
      for (int64_t high = count; low < high;) {
        int64_t middle = std::midpoint(low, high);
        bool is_before = std::ranges::lexicographical_compare(table[middle], wanted[i]);
        (is_before ? low : high) = is_before ? middle + 1 : middle;
      }
      positions[i] = low < count && std::ranges::equal(table[low], wanted[i]) ? low : count;
    }
  });
  return {result};
}

}  // namespace braze::host
