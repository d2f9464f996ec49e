// Loops and memory accesses, written with symbolic indices.
//
// Inside a vector loop an index stands for several positions at once. A load then finds for itself
// whether it is of one element, of neighbours, or a gather, and takes the mask of a loop's tail.
#pragma once

#include "loop/builder.h"
#include "sym/shape.h"

namespace braze::loop {

/// `count` positions from `first` on, along an axis of `extent`.
struct Span {
  sym::Expr first, count, extent;

  static Span all(const Dim& extent) { return {0, extent, extent}; }

  /// Piece `i` of this span, when it is cut into pieces of `size`.
  Span piece(const sym::Expr& i, const sym::Expr& size) const;
};

/// How many positions a loop takes at a time.
struct Width {
  int lanes = 1;
  int vectors = 1;  ///< More than one are interleaved: see `Builder::interleave`.
};

class Nest : public Builder {
 public:
  using Builder::Builder;

  /// Maps a position and the carried values to the next carried values.
  using Step = std::function<Values(const sym::Expr& position, const Values& carried)>;
  using Visit = std::function<void(const sym::Expr& position)>;

  /// The expressions of symbols that the host must pass to the kernel.
  const sym::Exprs& sizes() const { return sizes_; }

  /// A new index for `value`, which must lie from 0 up to `extent`.
  sym::Expr name(Value value, const Dim& extent);
  sym::Expr name(const sym::Expr& value, const Dim& extent);

  Value lower(const sym::Expr& x, DType dtype = DType::I64);
  int lanes(const Index& index);

  /// Which lanes hold positions of the span. There is none outside a tail.
  Value mask() const { return mask_; }

  /// Visits `span` in order, `width` positions at a time. Only one such loop may have lanes at
  /// once.
  Values fold_over(const Span& span, Width width, const Values& initial, const Step& step);
  void for_each(const Span& span, Width width, const Visit& visit);

  /// Runs `negative` if `x` is below 0, and `other` if not. It writes only those that can run.
  void either(const sym::Expr& x, const std::function<void()>& negative,
              const std::function<void()>& other);

  /// Runs `body` in the outermost block where `index` is known, and outside any tail that it can.
  void hoist(const Index& index, const std::function<void()>& body);

  /// Reads memory that does not change inside the innermost `when`.
  Value load(Value base, const sym::Expr& offset);

  /// The same for a scalar of `dtype`, which may span several elements.
  Value load_as(DType dtype, Value base, const sym::Expr& offset);

  /// Reads memory as it is at this point.
  Value load_fresh(Value base, const sym::Expr& offset);
  void store(Value base, const sym::Expr& offset, Value value);
  void prefetch(Value base, const sym::Expr& offset);

  /// `first` and the positions after it, one in each lane, with no mask.
  sym::Expr spread(const sym::Expr& first, int lanes, const Dim& extent);

 private:
  /// An index stands for a value, or for an expression of other indices.
  struct Variable {
    Value value;
    sym::Expr definition;
  };

  const Variable& variable(const sym::Atom& atom) const;
  sym::Expr declare(Variable variable, const Dim& extent);
  sym::Expr expand(const sym::Expr& x) const;
  sym::Expr lane(int lanes);

  Value lower_expanded(const sym::Expr& x, DType dtype);
  Values lower_terms(const sym::Expr& x, DType dtype);
  Value lower_atom(const sym::Atom& atom, DType dtype);
  Value divide(const sym::Expr& a, const sym::Expr& b);

  Value first_lanes(const sym::Expr& count, int lanes);
  Values count(const Span& span, const Values& initial, const Step& step);
  Value advance(Value pointer, const sym::Expr& offset);
  Instruction access(Opcode opcode, Value base, const sym::Expr& offset, Value value = {});

  std::vector<Variable> variables_;
  std::unordered_map<int, sym::Expr> lanes_;
  sym::Exprs sizes_;
  Value mask_;
  sym::Expr active_;  ///< The positions that are left, while there is a mask.
};

}  // namespace braze::loop
