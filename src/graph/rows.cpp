#include "graph/rows.h"

#include "base/ranges.h"

namespace braze {

Rows::Rows(const sym::Expr& value, Extents shape, int row_axes, std::span<const int64_t> symbols)
    : shape_(std::move(shape)),
      position_(shape_.size()),
      split_(static_cast<int>(shape_.size()) - row_axes),
      symbols_(symbols),
      outer_(value.offset()),
      inner_(product(to_shape(part(shape_, split_))).offset()),
      row_(inner_.size()) {
  sym::Expr inner;
  for (const sym::Term& term : value.terms()) {
    sym::Expr addend(0, {term});
    bool within = false;
    bool across = false;
    for_each_atom(addend, [&](const sym::AtomPtr& atom) {
      if (atom->kind == sym::Atom::Kind::Index) (atom->id < split_ ? across : within) = true;
    });
    (!within ? outer_ : across ? mixed_ : inner) += addend;
  }
  for (int64_t& entry : inner_) {
    entry = evaluate(inner, symbols_, position_);
    advance(split_, split_ + row_axes);
  }
}

std::span<const int64_t> Rows::next() {
  auto start = static_cast<uint64_t>(evaluate(outer_, symbols_, position_));
  for (size_t i = 0; i < row_.size(); ++i) row_[i] = static_cast<int64_t>(start + inner_[i]);
  if (mixed_ != 0) {
    for (int64_t& entry : row_) {
      __builtin_add_overflow(entry, evaluate(mixed_, symbols_, position_), &entry);
      advance(split_, static_cast<int>(shape_.size()));
    }
  }
  advance(0, split_);
  return row_;
}

void Rows::advance(int begin, int end) {
  for (int axis = end - 1; axis >= begin; --axis) {
    if (++position_[axis] < shape_[axis]) return;
    position_[axis] = 0;
  }
}

}  // namespace braze
