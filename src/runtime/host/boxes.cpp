// Non-maximum suppression.
#include <algorithm>

#include "runtime/host/functions.h"

namespace braze::host {
namespace {

struct Box {
  float top, left, bottom, right;
  float area() const { return (bottom - top) * (right - left); }
};

float intersection_over_union(const Box& a, const Box& b) {
  Box both{std::max(a.top, b.top), std::max(a.left, b.left), std::min(a.bottom, b.bottom),
           std::min(a.right, b.right)};
  if (both.bottom <= both.top || both.right <= both.left) return 0;
  return both.area() / (a.area() + b.area() - both.area());
}

/// The best of `candidates` first, each unless it overlaps one chosen before it.
std::vector<int64_t> choose(std::vector<int64_t> candidates, const Box* boxes, const float* scores,
                            int64_t most, float allowed) {
  auto is_worse = [&](int64_t a, int64_t b) {
    return scores[a] < scores[b] || (scores[a] == scores[b] && a > b);
  };
  std::ranges::make_heap(candidates, is_worse);
  std::vector<int64_t> chosen;
  for (; !candidates.empty() && std::ssize(chosen) < most; candidates.pop_back()) {
    std::ranges::pop_heap(candidates, is_worse);
    const Box& box = boxes[candidates.back()];
    auto overlaps = [&](int64_t i) { return intersection_over_union(box, boxes[i]) > allowed; };
    if (std::ranges::none_of(chosen, overlaps)) chosen.push_back(candidates.back());
  }
  return chosen;
}

}  // namespace

Results suppress_overlaps(Inputs inputs, ThreadPool& threads) {
  const auto* boxes = reinterpret_cast<const Box*>(inputs[0].data());
  const float* scores = inputs[1].values<float>().data();
  const bool* is_candidate = inputs[2].values<bool>().data();
  int64_t most = inputs[3].values<int64_t>()[0];
  float allowed = inputs[4].values<float>()[0];
  int64_t classes = inputs[1].shape()[1];
  int64_t count = inputs[1].shape()[2];

  std::vector<std::vector<int64_t>> chosen(inputs[1].shape()[0] * classes);
  for_ranges(threads, std::ssize(chosen), 4 * count, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      std::vector<int64_t> candidates;
      for (int64_t i = 0; i < count; ++i) {
        if (is_candidate[row * count + i]) candidates.push_back(i);
      }
      chosen[row] = choose(std::move(candidates), boxes + row / classes * count,
                           scores + row * count, most, allowed);
    }
  });

  std::vector<int64_t> triples;
  for (int64_t row = 0; row < std::ssize(chosen); ++row) {
    for (int64_t box : chosen[row])
      triples.insert(triples.end(), {row / classes, row % classes, box});
  }
  return {Array::of(triples, {std::ssize(triples) / 3, 3})};
}

}  // namespace braze::host
