#include "schedule/emitter.h"

#include <cmath>

#include "base/error.h"
#include "base/memory.h"
#include "base/ranges.h"
#include "loop/arithmetic.h"
#include "loop/math.h"

namespace braze::schedule {

using loop::Opcode;
using loop::Value;
using loop::Values;

Index Emitter::task_in(const Shape& grid) {
  plan_.tasks = product(grid);
  Index position = unflatten(nest_.name(nest_.pure({Opcode::Task}), plan_.tasks), grid);
  // Each becomes a variable of its own, which keeps the divisions out of the indices made from it.
  for (size_t i = 0; i < grid.size(); ++i)
    position[i] = nest_.name(nest_.lower(position[i]), grid[i]);
  return position;
}

Spans Emitter::share_out(const Shape& extents, int divisible, int64_t positions, int step) {
  Pieces pieces(extents, divisible, positions, step);
  return pieces.at(task_in(pieces.grid));
}

Value Emitter::scratch(DType dtype, const Dim& count) {
  Dim start = ceil_div(plan_.scratch_bytes, kCacheLine) * kCacheLine;
  plan_.scratch_bytes = start + count * size_of(dtype);
  Value memory = nest_.pure({Opcode::Scratch, dtype});
  return nest_.pure(
      {Opcode::Advance, dtype, 1, {memory.id, nest_.lower(start / size_of(dtype)).id}});
}

void Emitter::keep_local(const std::vector<const Stage*>& stages, int sheet_axes,
                         const sym::Expr& first, const Dim& count) {
  DType dtype = stages[0]->value.dtype();
  int64_t line = kCacheLine / size_of(dtype);
  // An odd number of lines spreads rows, and sheets, over the sets of the cache.
  auto spread = [&](const Dim& length) { return (ceil_div(length, line) / 2 * 2 + 1) * line; };
  Dim pitch = stages[0]->is_statistic ? 1 : spread(stages[0]->shape().back());
  Dim sheet = spread(count * pitch);
  Shape sheets = part(stages[0]->shape(), 0, sheet_axes);
  Value base = scratch(dtype, product(sheets) * sheet);
  for (const Stage* stage : stages) {
    locals_[stage->place.buffer] = [=](const Index& index) {
      sym::Expr row = flatten(part(index, sheet_axes), part(stage->row_shape(), sheet_axes));
      sym::Expr column = stage->is_statistic ? 0 : index.back();
      return Memory{base, flatten(index, sheets) * sheet + (row - first) * pitch + column};
    };
  }
}

Spans Emitter::spans_for(Tensor x, const Shape& extents) const {
  if (!lengths_.contains(x.id())) return whole_spans(extents);
  return {{0, lengths_.at(x.id()), extents.at(0)}};
}

Value Emitter::base_of(BufferId buffer) {
  return nest_.pure({.opcode = Opcode::Buffer,
                     .dtype = partition_.buffers[buffer].type.dtype,
                     .number = braze::position_in(plan_.buffers, buffer)});
}

Emitter::Memory Emitter::memory(const Place& place, const Index& index) {
  if (locals_.contains(place.buffer)) return locals_[place.buffer](index);
  return {base_of(place.buffer), substitute(place.offset, index)};
}

Emitter::Memory Emitter::memory(Tensor x, const Index& index) {
  if (x->op == Op::View) return memory(x.input(0), substitute(x->index, index));
  return memory(partition_.places.at(x.id()), index);
}

void Emitter::store(const Index& index, Value value) {
  auto [base, offset] = memory(stage_->place, index);
  nest_.store(base, offset, value);
}

Value Emitter::stored(const Index& index) {
  auto [base, offset] = memory(stage_->place, index);
  return nest_.load_fresh(base, offset);
}

void Emitter::prefetch(Tensor x, const Index& index, const sym::Expr& distance) {
  auto [base, offset] = memory(x, index);
  nest_.prefetch(base, offset + distance);
}

void Emitter::prefetch(BufferId buffer, const sym::Expr& offset) {
  nest_.prefetch(base_of(buffer), offset);
}

void Emitter::provide(Tensor x, const Index& index, Value value) {
  known_[x.id()].emplace_back(index, value);
}

Value Emitter::value(Tensor x, const Index& index) {
  if (x->op == Op::View) return value(x.input(0), substitute(x->index, index));
  for (const auto& [at, value] : known_[x.id()]) {
    if (nest_.is_in_scope(value) && at == index) return value;
  }
  if (x != stage_->owner && partition_.places.contains(x.id())) {
    auto [base, offset] = memory(x, index);
    return nest_.load(base, offset);
  }
  Value result = compute(x, index);
  provide(x, index, result);
  return result;
}

Value Emitter::word(Tensor x, const Index& index, int number) {
  auto [base, offset] = memory(x, index);
  return nest_.load_as(x.dtype() == DType::F32 ? DType::F32 : DType::I32, base,
                       offset + number * 4 / size_of(x.dtype()));
}

Value Emitter::compute(Tensor x, const Index& index) {
  switch (x->op) {
    case Op::Constant: return nest_.constant(Scalar::at(x->data, 0));
    case Op::Iota: return nest_.lower(substitute(x->index[0], index));
    case Op::Sizes: return choose_size(x, index);
    case Op::Map: {
      Values operands = map(x.inputs(), [&](Tensor input) { return value(input, index); });
      if (!x->guesses_finite) return loop::compute(*x->scalar, operands, x.dtype());
      expect_finite(operands[0]);
      return operands[0];
    }
    case Op::Gather:
      return value(x.input(0), position_in(x.input(0), part(x.inputs(), 1), index, x));
    case Op::Reduce:
    case Op::Contract: {
      Value result;
      nest_.hoist(index, [&] { result = fold(x, {index})[0]; });
      return result;
    }
    default: bug("{} has no formula", x->op);
  }
}

Value Emitter::choose_size(Tensor x, const Index& index) {
  Value position = nest_.lower(flatten(index, x.shape()));
  Value result = nest_.lower(0);
  for (int i = 0; i < std::ssize(x->index); ++i) {
    result = select(equal(position, i), nest_.lower(x->index[i]), result);
  }
  return cast(result, x.dtype());
}

void Emitter::fold_together(const std::vector<Index>& indices) {
  for (const Read& read : stage_->outer_folds) {
    auto wanted = map(indices, [&](const Index& index) { return substitute(read.index, index); });
    Values totals = fold(read.tensor, wanted);
    for (size_t i = 0; i < wanted.size(); ++i) provide(read.tensor, wanted[i], totals[i]);
  }
}

Values Emitter::fold(Tensor x, const std::vector<Index>& indices) {
  constexpr int kMostUnrolled = 9;
  constexpr int kLongestRow = 7;
  constexpr int kTurns = 4;
  invariant(!x->is_paired && x->code_bits == 0, "a contraction lacks the tile that it needs");
  Loops loops = refine(stage_->fold_axes.at(x.id()), partition_.offsets(*stage_));
  // The fold takes the lanes if the loops around it have not.
  int outer_lanes = nest_.lanes(indices[0]);
  bool takes_lanes =
      outer_lanes == 1 && !loops.extents.empty() && loops.is_contiguous(loops.extents.size() - 1);
  int lanes = takes_lanes ? lanes_for(loops.extents.back(), nest_.target()) : 1;
  // Several accumulators take turns, which hides the latency of each.
  int turns = lanes > 1 && estimate(loops.extents.back()) >= 2 * kTurns * lanes ? kTurns : 1;
  ScalarOp combiner = x->scalar.value_or(ScalarOp::Add);
  Value identity = nest_.constant(Scalar::identity(combiner, x.dtype()), lanes * outer_lanes);
  auto step = [&](const Index& position, Values totals) {
    Index term = substitute(loops.index, position);
    for (size_t i = 0; i < indices.size(); ++i) {
      Index at = join(indices[i], term);
      Values operands = map(x.inputs(), [&](Tensor input) { return value(input, at); });
      Value next =
          nest_.apply(x->scalar.value_or(ScalarOp::Fma), join(operands, Values{totals[i]}));
      totals[i] = lanes > 1 && nest_.mask() ? select(nest_.mask(), next, totals[i]) : next;
    }
    std::rotate(totals.begin(), totals.begin() + std::ssize(indices), totals.end());
    return totals;
  };
  Values totals = fold_over(nest_, spans_for(x, loops.extents), {lanes, turns},
                            indices.size() > 1 ? kLongestRow : kMostUnrolled,
                            Values(indices.size() * turns, identity), step);
  // By halves, so that it does not matter whose turn it is.
  for (size_t half = totals.size() / 2; half >= indices.size(); half /= 2) {
    for (size_t i = 0; i < half; ++i)
      totals[i] = nest_.apply(combiner, {totals[i], totals[i + half]});
    totals.resize(half);
  }
  return lanes > 1 ? map(totals, [&](Value total) { return nest_.fold(combiner, total); }) : totals;
}

Index Emitter::position_in(Tensor x, const Tensors& positions, const Index& index, Tensor user) {
  return map(interval(0, x.rank()), [&](int axis) {
    Tensor position = positions[axis];
    if (position->op == Op::Iota) return substitute(position->index[0], index);
    return nest_.name(checked(value(position, index), x.shape()[axis], user), x.shape()[axis]);
  });
}

Value Emitter::checked(Value position, const Dim& extent, Tensor user) {
  Value size = nest_.lower(extent);
  Value wrapped = select(less(position, 0), position + size, position);
  Value is_good = less(bitcast(wrapped, DType::U64), bitcast(size, DType::U64));
  int site = 1 + braze::position_in(plan_.fault_sites, std::string(user->origin.text()));
  report(!is_good, site, position, size);
  return select(is_good, wrapped, 0);
}

void Emitter::expect_finite(Value x) {
  plan_.guesses_finite = true;
  report(!less(abs(x), INFINITY), Fault::kNotFinite, nest_.lower(0), nest_.lower(0));
}

void Emitter::report(Value is_bad, int64_t site, Value index, Value extent) {
  if (is_bad->lanes > 1 && nest_.mask()) is_bad = is_bad & nest_.mask();
  if (!reported_.insert(is_bad.id).second) return;
  auto record = [&] {
    Value fault = nest_.pure({Opcode::Scratch});
    // Read back, so that finding the index depends on this block and stays out of the hot path.
    nest_.store(fault, 1, nest_.constant(Scalar::identity(ScalarOp::Max, DType::I64)));
    Value lowest = nest_.load_fresh(fault, 1);
    nest_.store(fault, 0, nest_.lower(site));
    nest_.store(fault, 1, nest_.fold(ScalarOp::Max, select(is_bad, index, lowest)));
    nest_.store(fault, 2, extent);
  };
  nest_.Builder::hoist(nest_.depth(is_bad), [&] {
    nest_.when(nest_.fold(ScalarOp::Or, is_bad), record, Opcode::Rarely);
  });
}

KernelPlan Emitter::finish() {
  plan_.sizes = nest_.sizes();
  plan_.kernel = nest_.finish(static_cast<int>(plan_.buffers.size()));
  return std::move(plan_);
}

}  // namespace braze::schedule
