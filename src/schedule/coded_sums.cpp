#include "schedule/coded_sums.h"

#include "base/error.h"
#include "base/ranges.h"
#include "loop/arithmetic.h"
#include "loop/math.h"
#include "schedule/quantized.h"
#include "schedule/views.h"

namespace braze::schedule {
namespace {

using enum DType;
using loop::Value;
using loop::Values;

/// Code number `turn` of each byte of `words`, as wide as the left's terms.
Value codes_of(Tensor contraction, Value words, int turn) {
  DType left = contraction.input(kLeft).dtype();
  int bits = contraction->code_bits;
  Value x = regroup(words, contraction->inputs.size() > kLeftScale ? U8 : I8);
  if (size_of(left) > 1) x = cast(x, left == F32 ? I32 : left);
  if (turn > 0) x = x >> turn * bits;
  return (turn + 1) * bits < 8 ? x & ((1 << bits) - 1) : x;
}

Value to_float(Value x) { return loop::compute(ScalarOp::Cast, {x}, F32); }

class CodedSums {
 public:
  CodedSums(Emitter& emitter, Tensor contraction, const TileWork& work)
      : emitter_(emitter),
        nest_(emitter.nest()),
        contraction_(contraction),
        work_(work),
        left_(contraction.input(kLeft).dtype()),
        bits_(contraction->code_bits),
        has_runs_(contraction->inputs.size() > 2) {
    Tensor left = contraction.input(kLeft);
    sym::Expr word = axes_of(left.shape()).back();
    invariant(word == 0 || slope(offset_in_base(left), word) == terms_per_element(contraction),
              "the terms of a word do not lie together");
  }

  Values add_to(const Values& sums) {
    if (!has_runs_) {
      return fold_over(nest_, work_.sum_spans, {}, work_.unroll, sums,
                       [&](const Index& at, const Values& totals) {
                         work_.on_step(at, 1);
                         return add_word(at, totals);
                       });
    }
    return fold_over(nest_, part(work_.sum_spans, 0, std::ssize(work_.sum_spans) - 1), {}, 1, sums,
                     [&](const Index& run, const Values& totals) { return add_run(run, totals); });
  }

 private:
  Index index(const Index& row, const sym::Expr& columns, const Index& position) const {
    return join(row, Index{columns}, substitute(work_.sum_index, position));
  }

  Values by_column(CodedInput input, const Index& position) {
    return map(work_.vectors, [&](const sym::Expr& columns) {
      return emitter_.value(contraction_.input(input), index(work_.rows[0], columns, position));
    });
  }

  Values floats_by_column(CodedInput input, const Index& position) {
    return map(by_column(input, position), to_float);
  }

  /// Whether the products are of bytes, and go into sums of 16 bits for want of wider ones.
  bool is_narrow() const { return size_of(left_) == 1 && !nest_.target().has_byte_dots; }
  Value narrow_zeros() { return nest_.constant({I16}, 2 * nest_.target().lanes(I32)); }
  Value add_narrow(Value narrow, Value sums) {
    return dot(narrow, nest_.splat(like(narrow, 1), narrow->lanes), sums);
  }

  Value multiply_add(Value a, Value b, Value sum) {
    if (left_ == F32) return fma(a, b, sum);
    if (has_runs_) return dot(b, a, sum);
    return is_narrow() ? add_narrow(dot(a, b, narrow_zeros()), sum) : dot(a, b, sum);
  }

  Values add_word(const Index& position, Values sums) {
    Values words = by_column(kWords, position);
    for (int turn = 0; turn < 8 / bits_; ++turn) {
      Values right = map(words, [&](Value word) { return codes_of(contraction_, word, turn); });
      if (left_ == F32) {
        Values zeros = floats_by_column(kRightZero, position);
        for (size_t i = 0; i < right.size(); ++i) right[i] = cast(right[i], F32) - zeros[i];
      }
      auto sum = sums.begin();
      for (const Index& row : work_.rows) {
        Value word = emitter_.word(contraction_.input(kLeft), index(row, 0, position), turn);
        Value a = regroup(nest_.splat(word, words[0]->lanes), left_);
        for (Value b : right) {
          *sum = multiply_add(a, b, *sum);
          ++sum;
        }
      }
    }
    return sums;
  }

  Values add_run(const Index& run, Values totals) {
    constexpr int kMostUnrolled = 4;
    Index position = join(run, Index{0});
    work_.on_step(position, static_cast<int>(work_.sum_spans.back().count.offset()));
    Value zero = nest_.constant({left_ == F32 ? F32 : I32}, totals[0]->lanes);
    Value none = is_narrow() ? narrow_zeros() : zero;
    Values sums = fold_over(
        nest_, {work_.sum_spans.back()}, {}, kMostUnrolled, Values(totals.size(), none),
        [&](const Index& word, const Values& so_far) { return add_word(join(run, word), so_far); });

    Values scales = floats_by_column(kRightScale, position);
    Values zeros = floats_by_column(kRightZero, position);
    size_t i = 0;
    for (const Index& row : work_.rows) {
      auto by_row = [&](CodedInput input) {
        return emitter_.value(contraction_.input(input), index(row, 0, position));
      };
      for (size_t column = 0; column < scales.size(); ++column, ++i) {
        Value sum = is_narrow() ? add_narrow(sums[i], zero) : sums[i];
        if (left_ != F32) sum = cast(sum, F32) - zeros[column] * by_row(kLeftSum);
        totals[i] = fma(sum, scales[column] * by_row(kLeftScale), totals[i]);
      }
    }
    return totals;
  }

  Emitter& emitter_;
  loop::Nest& nest_;
  Tensor contraction_;
  const TileWork& work_;
  DType left_;
  int bits_;
  bool has_runs_;
};

}  // namespace

Values accumulate_codes(Emitter& emitter, Tensor contraction, const TileWork& work, Values sums) {
  return CodedSums(emitter, contraction, work).add_to(sums);
}

Values decode_words(Emitter& emitter, Tensor contraction, const std::vector<Index>& indices) {
  Values floats;
  for (int turn = 0; turn < terms_per_element(contraction); ++turn) {
    for (const Index& at : indices) {
      auto input = [&](CodedInput i) { return emitter.value(contraction.input(i), at); };
      Value codes = to_float(codes_of(contraction, input(kWords), turn));
      floats.push_back((codes - to_float(input(kRightZero))) * to_float(input(kRightScale)));
    }
  }
  return floats;
}

}  // namespace braze::schedule
