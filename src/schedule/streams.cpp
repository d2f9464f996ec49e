#include "schedule/streams.h"

#include "base/memory.h"
#include "base/ranges.h"
#include "loop/arithmetic.h"
#include "schedule/cost.h"

namespace braze::schedule {
namespace {

/// `offset` with the indices from `first` on at `position`, and the others at 0.
sym::Expr at(const sym::Expr& offset, int first, const Index& position) {
  return rewrite(offset, [&](const sym::Atom& atom) -> std::optional<sym::Expr> {
    if (atom.kind != sym::Atom::Kind::Index) return {};
    bool is_given = first <= atom.id && atom.id - first < std::ssize(position);
    return is_given ? position[atom.id - first] : 0;
  });
}

/// How far the first step of `variable` moves `offset`.
Dim step_of(const sym::Expr& offset, const sym::Expr& variable) {
  return at(offset, variable.atom()->id, {1}) - at(offset, 0, {});
}

}  // namespace

Streams::Streams(Emitter& emitter, const Chain& chain, const Dim& rows)
    : emitter_(emitter),
      sheet_axes_(chain.sheet_axes()),
      all_rows_(product(part(chain.last().row_shape(), sheet_axes_))) {
  const Partition& partition = emitter.partition();
  std::vector<BufferId> seen;
  for (const Stage* stage : chain.stages) {
    auto consider = [&](BufferId buffer, const sym::Expr& offset) {
      const auto& [tensor, type] = partition.buffers[buffer];
      if (contains(seen, buffer) || tensor->op == Op::Constant) return;
      seen.push_back(buffer);
      if (typical(product(type.shape)) * size_of(type.dtype) < emitter.nest().target().l2_bytes)
        return;
      add(*stage, buffer, offset, rows);
    };
    for (const Read& read : stage->reads) {
      if (auto buffer = partition.buffer_of(read)) consider(*buffer, partition.offset(read));
    }
    if (chain.is_local(stage)) seen.push_back(stage->place.buffer);
    consider(stage->place.buffer, substitute(stage->place.offset, stage->position()));
  }
}

void Streams::add(const Stage& stage, BufferId buffer, const sym::Expr& offset, const Dim& rows) {
  constexpr int64_t kMostLines = 16;
  constexpr int64_t kMostSkipped = 4;
  Shape shape = part(stage.row_shape(), sheet_axes_);
  Index row_axes = part(axes_of(stage.row_shape()), sheet_axes_);

  // The window's longest step leads from line to line.
  sym::Expr tap;
  int64_t width = 1;
  for_each_atom(offset, [&](const sym::AtomPtr& atom) {
    sym::Expr variable(atom);
    if (atom->kind != sym::Atom::Kind::Index || contains(row_axes, variable)) return;
    width = std::max(width, estimate(step_of(offset, variable) * atom->a));
    if (tap == 0 || estimate(step_of(offset, variable)) > estimate(step_of(offset, tap)))
      tap = variable;
  });
  int64_t taps = tap == 0 ? 1 : tap.atom()->a.constant().value_or(kMostLines);
  if (taps == 1 || taps >= kMostLines || step_of(offset, tap) == 1) tap = 0;

  Stream stream{.buffer = buffer};
  sym::Expr from = offset;
  if (tap != 0) {
    // Earlier rows have read the lines that the window has not just moved onto.
    stream.line_pitch = step_of(offset, tap);
    stream.lines = taps;
    for (const sym::Expr& axis : row_axes) {
      int64_t lines = axis == 0 ? 0
                                : estimate(step_of(offset, axis)) /
                                      std::max<int64_t>(estimate(stream.line_pitch), 1);
      if (lines > 0) stream.lines = std::min(stream.lines, lines);
    }
    from = replace(offset, tap, taps - stream.lines);
  }
  stream.start = [=, this](const sym::Expr& row) {
    return at(from, sheet_axes_, unflatten(row, shape));
  };
  // Rows may lie far apart, with much between them that nobody wants.
  stream.length =
      sym::clamp(stream.start(rows) - stream.start(0), 0, rows * width * kMostSkipped / 2);
  if (estimate(stream.length) > 0) streams_.push_back(std::move(stream));
}

void Streams::fetch(const sym::Expr& first, const sym::Expr& number, const Dim& parts) const {
  loop::Nest& nest = emitter_.nest();
  if (streams_.empty()) return;
  loop::Value row = nest.lower(first);
  auto variable = [&](const sym::Expr& x) { return nest.name(nest.lower(x), sym::kSizes.hi); };
  nest.when(less(row, nest.lower(all_rows_)), [&] {
    for (const Stream& stream : streams_) {
      int64_t step = kCacheLine / size_of(emitter_.partition().buffers[stream.buffer].type.dtype);
      sym::Expr start = variable(stream.start(nest.name(row, all_rows_)));
      for (int64_t line = 0; line < stream.lines; ++line) {
        Dim length =
            line + 1 < stream.lines ? min(stream.length, stream.line_pitch) : stream.length;
        Dim count = ceil_div(length, max(parts, 1) * step);
        nest.for_each(loop::Span::all(count), {}, [&](const sym::Expr& i) {
          emitter_.prefetch(stream.buffer,
                            start + line * stream.line_pitch + (number * count + i) * step);
        });
      }
    }
  });
}

}  // namespace braze::schedule
