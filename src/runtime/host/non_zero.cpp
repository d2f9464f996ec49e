// Compaction in two threaded passes: pack the mask to bits and count them, then visit the set bits.
#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "runtime/host/functions.h"

namespace braze::host {
namespace {

constexpr int64_t kWordsInBlock = 512;
constexpr uint64_t kLowBits = 0x0101010101010101;

/// One bit for each of 64 bools, whose sum is added to `count`.
uint64_t pack(const std::byte* bools, int64_t& count) {
  uint64_t word = 0;
  uint64_t sums = 0;
  for (int64_t i = 0; i < 64; i += 8) {
    uint64_t eight = 0;
    std::memcpy(&eight, bools + i, 8);
    eight &= kLowBits;
    sums += eight;
    // The product carries the low bit of byte j to bit 56 + j.
    word |= eight * 0x0102040810204080 >> 56 << i;
  }
  count += static_cast<int64_t>(sums * kLowBits >> 56);
  return word;
}

/// Splits `count` ascending flat positions, in the last row of `table`, into one row for each axis.
void split_positions(const Extents& shape, int64_t* table, int64_t stride, int64_t count) {
  int64_t* last = table + (std::ssize(shape) - 1) * stride;
  int64_t width = shape.back();
  for (int64_t begin = 0, end = 0; begin < count; begin = end) {
    int64_t line = last[begin] / width;
    int64_t start = line * width;
    while (end < count && last[end] - start < width) last[end++] -= start;
    for (int64_t axis = std::ssize(shape) - 2; axis >= 0; line /= shape[axis--]) {
      std::fill_n(table + axis * stride + begin, end - begin, line % shape[axis]);
    }
  }
}

}  // namespace

Results non_zero(Inputs inputs, ThreadPool& threads) {
  const Array& mask = inputs[0];
  int64_t whole_words = mask.size() / 64;
  int64_t word_count = whole_words + 1;
  int64_t blocks = whole_words / kWordsInBlock + 1;
  std::byte tail[64] = {};
  std::ranges::copy(mask.bytes().subspan(whole_words * 64), tail);

  Array bits(DType::U64, {word_count});
  std::span words = bits.values<uint64_t>();
  std::vector<int64_t> starts(blocks + 1);
  auto for_blocks = [&](const auto& work) {
    for_ranges(threads, blocks, kWordsInBlock * 32, [&](int64_t begin, int64_t end) {
      for (int64_t block = begin; block < end; ++block) {
        work(block, block * kWordsInBlock, std::min((block + 1) * kWordsInBlock, word_count));
      }
    });
  };
  for_blocks([&](int64_t block, int64_t begin, int64_t end) {
    int64_t count = 0;
    for (int64_t w = begin; w < end; ++w) {
      words[w] = pack(w < whole_words ? mask.data() + w * 64 : tail, count);
    }
    starts[block + 1] = count;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  int64_t total = starts.back();
  Array result(DType::I64, {mask.rank(), total});
  if (result.size() == 0) return {result};
  for_blocks([&](int64_t block, int64_t begin, int64_t end) {
    int64_t* table = result.values<int64_t>().data() + starts[block];
    int64_t* next = table + (mask.rank() - 1) * total;
    for (int64_t w = begin; w < end; ++w) {
      for (uint64_t word = words[w]; word != 0; word &= word - 1) {
        *next++ = w * 64 + std::countr_zero(word);
      }
    }
    split_positions(mask.shape(), table, total, starts[block + 1] - starts[block]);
  });
  return {result};
}

}  // namespace braze::host
