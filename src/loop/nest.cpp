// The part of `Nest` that writes loops and memory accesses.
#include "loop/nest.h"

#include <utility>

#include "base/error.h"
#include "base/ranges.h"
#include "loop/arithmetic.h"

namespace braze::loop {

Span Span::piece(const sym::Expr& i, const sym::Expr& size) const {
  return {first + i * size, count % size == 0 ? size : min(size, count - i * size), extent};
}

Values Nest::count(const Span& span, const Values& initial, const Step& step) {
  if (span.count == 0) return initial;
  if (span.count == 1) return step(name(span.first, span.extent), initial);
  // A bound on the counter lets the indices that are made from it simplify.
  Dim trips = !has_index(span.count) ? span.count : sym::min(span.count.range().hi, span.extent);
  // An index below 1 is the constant 0, and its loads would leave a loop that may have no trips.
  auto varying = [](const Dim& extent) { return extent == 1 ? 2 : extent; };
  return loop(lower(0), lower(span.count), initial, [&](Value counter, const Values& carried) {
    return step(name(span.first + name(counter, varying(trips)), varying(span.extent)), carried);
  });
}

Value Nest::first_lanes(const sym::Expr& count, int lanes) {
  return less(lower(lane(lanes), DType::I32), lower(count, DType::I32));
}

Values Nest::fold_over(const Span& span, Width width, const Values& initial, const Step& step) {
  int lanes = width.lanes;
  if (lanes == 1) return count(span, initial, step);
  auto at_vector = [&](const sym::Expr& vector, const Values& carried) {
    return step(spread(span.first + vector * lanes, lanes, span.extent), carried);
  };
  auto at_bundle = [&](const sym::Expr& bundle, Values carried) {
    if (width.vectors == 1) return at_vector(bundle, carried);
    interleave([&] {
      for (int i = 0; i < width.vectors; ++i)
        carried = at_vector(bundle * width.vectors + i, carried);
    });
    return carried;
  };
  int64_t stride = int64_t{lanes} * width.vectors;
  sym::Expr bundles = span.count / stride;
  Values carried = count({0, bundles, ceil_div(span.extent, stride)}, initial, at_bundle);

  // A piece ends where the next one starts, or with the axis.
  auto ends_on = [&](int64_t unit) {
    return span.count % unit == 0 ||
           (span.first != 0 && span.first % unit == 0 && span.extent % unit == 0);
  };
  if (ends_on(stride)) return carried;
  auto at_tail = [&](const sym::Expr& vector, const Values& values) {
    // A hoisted loop may be written in the middle of another's tail.
    sym::Expr outer = std::exchange(active_, span.count - vector * lanes);
    if (!ends_on(lanes)) mask_ = first_lanes(active_, lanes);
    Values next = at_vector(vector, values);
    mask_ = {};
    active_ = outer;
    return next;
  };
  sym::Expr first = bundles * width.vectors;
  sym::Expr end = ceil_div(span.count, lanes);
  if (end - first == 1) return at_tail(first, carried);
  return loop(lower(first), lower(end), carried, [&](Value vector, const Values& values) {
    return at_tail(name(vector, ceil_div(span.extent, lanes)), values);
  });
}

void Nest::for_each(const Span& span, Width width, const Visit& visit) {
  fold_over(span, width, {}, [&](const sym::Expr& position, const Values&) {
    visit(position);
    return Values();
  });
}

void Nest::either(const sym::Expr& x, const std::function<void()>& negative,
                  const std::function<void()>& other) {
  if (proves_lt(x, 0)) return negative();
  if (proves_le(0, x)) return other();
  Value is_negative = less(lower(x), 0);
  when(is_negative, negative);
  when(!is_negative, other);
}

Value Nest::advance(Value pointer, const sym::Expr& offset) {
  auto move = [&](Value by) {
    pointer = pure({Opcode::Advance, pointer->dtype, by->lanes, {pointer.id, by.id}});
  };
  std::vector<sym::Term> uniform;
  std::vector<sym::Term> varying;
  for (const sym::Term& term : offset.terms()) {
    (lanes({sym::Expr(0, {term})}) > 1 ? varying : uniform).push_back(term);
  }
  // One step for each term, so that each loop moves a pointer that the loop around it has made.
  for (Value term : lower_terms(sym::Expr(0, uniform), DType::I64)) move(term);
  if (offset.offset() != 0) move(lower(offset.offset()));
  if (sym::Expr rest(0, varying); rest != 0) {
    bool is_near = rest.range().lo >= INT32_MIN && rest.range().hi <= INT32_MAX;
    move(lower_expanded(rest, is_near ? DType::I32 : DType::I64));
  }
  return pointer;
}

Instruction Nest::access(Opcode opcode, Value base, const sym::Expr& offset, Value value) {
  sym::Expr expanded = expand(offset);
  int width = lanes({expanded});
  sym::Expr first = expanded - lane(width);
  Instruction result{opcode, base->dtype, width};
  result.operands = {advance(base, lanes({first}) == 1 ? first : expanded).id};
  if (value) {
    invariant(value->lanes <= width, "the lanes of a vector are stored to one place");
    result.operands.push_back(splat(value, width).id);
  }
  if (mask_ && width > 1) result.operands.push_back(mask_.id);
  return result;
}

Value Nest::load(Value base, const sym::Expr& offset) {
  constexpr int64_t kLongestStride = 4;
  sym::Expr expanded = expand(offset);
  int width = lanes({expanded});
  int64_t stride = width == 1 ? 0 : slope(expanded, lane(width)).value_or(0).constant().value_or(0);
  if (stride < 2 || stride > kLongestStride || width < kLongestStride ||
      lanes({expanded - stride * lane(width)}) > 1)
    return pure(access(Opcode::Load, base, offset));

  // Whole vectors and shuffles are far quicker than a gather. The last ends on the last element.
  int64_t last = (width - 1) * (stride - 1);
  auto vector_at = [&](int64_t start) {
    Instruction whole = access(Opcode::Load, base, expanded + (1 - stride) * lane(width) + start);
    if (mask_) whole.operands.back() = first_lanes((active_ - 1) * stride + 1 - start, width).id;
    return pure(whole);
  };
  Value result = vector_at(0);
  for (int64_t piece = 1; piece < stride; ++piece) {
    int64_t start = std::min(piece * width, last);
    result = shuffle(result, vector_at(start), [&](int i) {
      int64_t wanted = i * stride;
      if (piece * width <= wanted && wanted < start + width)
        return static_cast<int>(width + wanted - start);
      return piece == 1 && wanted < width ? static_cast<int>(wanted) : i;
    });
  }
  return result;
}

Value Nest::load_as(DType dtype, Value base, const sym::Expr& offset) {
  Instruction load = access(Opcode::Load, base, offset);
  load.dtype = dtype;
  return pure(load);
}

Value Nest::load_fresh(Value base, const sym::Expr& offset) {
  return effect(access(Opcode::Load, base, offset));
}

void Nest::store(Value base, const sym::Expr& offset, Value value) {
  effect(access(Opcode::Store, base, offset, value));
}

void Nest::prefetch(Value base, const sym::Expr& offset) {
  effect(access(Opcode::Prefetch, base, offset));
}

}  // namespace braze::loop
