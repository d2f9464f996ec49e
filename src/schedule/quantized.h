// Products of quantized operands, computed on their codes.
//
// The result is a Contract with `code_bits`, which only a tile can compute. Each element of its
// right operand is a word of codes, and each of its left is the first of the stored terms that the
// word meets. A lane takes 4 bytes of those at once: one f32, two i16 or four bytes. A word has a
// byte for each of them, and each byte holds `8 / code_bits` codes for as many turns.
//
// With two inputs, the left is unsigned, the codes are signed, and the result is their exact sum.
// With six, the left is signed and the codes are not. The last axis is then a run of terms, and the
// result adds up `left scale * right scale * (the run's products - left sum * right zero)`.
#pragma once

#include "graph/graph.h"
#include "loop/target.h"

namespace braze::schedule {

/// The inputs of such a Contract. The odd ones vary by column.
enum CodedInput : uint8_t { kLeft, kWords, kLeftScale, kRightScale, kLeftSum, kRightZero };

/// How many terms of the sum each element of the right operand of `contraction` stands for.
int terms_per_element(Tensor contraction);

std::unique_ptr<Graph> use_codes(const Graph& source, const Target& target);

}  // namespace braze::schedule
