#include "graph/compute.h"

#include <array>
#include <cstring>

#include "base/error.h"
#include "base/ranges.h"
#include "graph/arithmetic.h"
#include "graph/rows.h"

namespace braze {
namespace {

using Symbols = std::span<const int64_t>;

/// Calls `visit(i, value)` with the value of `x` at each position `i` of `array`.
template <class Visit>
void tabulate(const sym::Expr& x, const Array& array, Symbols symbols, Visit visit) {
  if (array.size() == 0) return;
  Rows rows(x, array.shape(), std::min(array.rank(), 1), symbols);
  for (int64_t i = 0; i < array.size();) {
    for (int64_t value : rows.next()) visit(i++, value);
  }
}

sym::Expr offset_in(const Array& x, const Index& index) {
  return flatten(index, to_shape(x.shape()));
}

int64_t inside(const Array& x, int64_t offset) {
  invariant(0 <= offset && offset < x.size(), "a view or a piece leaves its tensor");
  return offset;
}

void map_elements(ScalarOp op, std::span<const Array> operands, const Array& result) {
  std::vector<Scalar> elements(operands.size());
  for (int64_t i = 0; i < result.size(); ++i) {
    for (size_t k = 0; k < operands.size(); ++k) elements[k] = Scalar::at(operands[k], i);
    apply(op, result.dtype(), elements).store(result, i);
  }
}

void assemble(const Index& corners, std::span<const Array> pieces, const Array& result,
              Symbols symbols) {
  auto corner = corners.begin();
  for (const Array& piece : pieces) {
    Index index = axes_of(to_shape(piece.shape()));
    for (sym::Expr& position : index) position += *corner++;
    tabulate(offset_in(result, index), piece, symbols, [&](int64_t i, int64_t offset) {
      Scalar::at(piece, i).store(result, inside(result, offset));
    });
  }
}

/// A fold in progress.
class Accumulator {
 public:
  Accumulator(ScalarOp combiner, DType dtype)
      : combiner_(combiner),
        dtype_(dtype),
        total_(Scalar::identity(combiner, is_float(dtype) ? DType::F64 : dtype)) {}

  void add(Scalar x) { total_ = apply(combiner_, total_.dtype, std::array{total_, x}); }
  void add_product(Scalar a, Scalar b) {
    add(apply(ScalarOp::Mul, total_.dtype, std::array{a, b}));
  }
  Scalar total() const { return apply(ScalarOp::Cast, dtype_, std::array{total_}); }

 private:
  ScalarOp combiner_;
  DType dtype_;
  Scalar total_;
};

void reduce(ScalarOp combiner, const Array& x, const Array& result) {
  for (int64_t i = 0; i < result.size(); ++i) {
    int64_t length = x.size() / result.size();
    Accumulator fold(combiner, x.dtype());
    for (int64_t k = 0; k < length; ++k) fold.add(Scalar::at(x, i * length + k));
    fold.total().store(result, i);
  }
}

void scan(ScalarOp combiner, int axis, const Array& x, const Array& result) {
  if (x.size() == 0) return;
  int64_t stride = product(to_shape(part(x.shape(), axis + 1))).offset();
  int64_t block = stride * x.shape()[axis];
  for (int64_t line = 0; line < x.size() / x.shape()[axis]; ++line) {
    int64_t first = line / stride * block + line % stride;
    Accumulator fold(combiner, x.dtype());
    for (int64_t i = first; i < first + block; i += stride) {
      fold.add(Scalar::at(x, i));
      fold.total().store(result, i);
    }
  }
}

/// The offset in `x` of the position that `positions` hold at `i`.
int64_t locate(const Node& node, const Array& x, std::span<const Array> positions, int64_t i) {
  int64_t offset = 0;
  for (int axis = 0; axis < x.rank(); ++axis) {
    int64_t extent = x.shape()[axis];
    int64_t position = Scalar::at(positions[axis], i).to_integer();
    if (position < -extent || position >= extent) fail_index(node.origin.text(), position, extent);
    offset = offset * extent + (position < 0 ? position + extent : position);
  }
  return offset;
}

void scatter(const Node& node, std::span<const Array> operands, const Array& result) {
  std::ranges::copy(operands[0].bytes(), result.data());
  for (int64_t i = 0; i < operands[1].size(); ++i) {
    int64_t offset = locate(node, result, operands.subspan(2), i);
    std::array pair{Scalar::at(result, offset), Scalar::at(operands[1], i)};
    (node.scalar ? apply(*node.scalar, result.dtype(), pair) : pair[1]).store(result, offset);
  }
}

/// The sum that nearly all the time of a real model goes to, without the detour through `Scalar`.
double dot_f32(const Array& a, Symbols at_a, const Array& b, Symbols at_b) {
  auto load = [](const Array& x, int64_t offset) {
    float value = 0;
    std::memcpy(&value, x.data() + inside(x, offset) * sizeof value, sizeof value);
    return static_cast<double>(value);
  };
  double sum = 0;
  for (size_t k = 0; k < at_a.size(); ++k) sum += load(a, at_a[k]) * load(b, at_b[k]);
  return sum;
}

Scalar dot(const Array& a, Symbols at_a, const Array& b, Symbols at_b) {
  if (a.dtype() == DType::F32) return Scalar::real(DType::F32, dot_f32(a, at_a, b, at_b));
  Accumulator sum(ScalarOp::Add, a.dtype());
  for (size_t k = 0; k < at_a.size(); ++k) {
    sum.add_product(Scalar::at(a, inside(a, at_a[k])), Scalar::at(b, inside(b, at_b[k])));
  }
  return sum.total();
}

}  // namespace

Array compute_contraction(const Node& node, const Extents& shape, const Factor& a, const Factor& b,
                          Symbols symbols) {
  Array result(node.type.dtype, evaluate(node.type.shape, symbols));
  if (result.size() == 0) return result;
  Rows rows_a(offset_in(a.source, a.index), shape, node.number, symbols);
  Rows rows_b(offset_in(b.source, b.index), shape, node.number, symbols);
  for (int64_t i = 0; i < result.size(); ++i) {
    dot(a.source, rows_a.next(), b.source, rows_b.next()).store(result, i);
  }
  return result;
}

Array compute(const Node& node, std::span<const Array> operands, Symbols symbols) {
  if (node.op == Op::Constant) return node.data;
  if (node.op == Op::Copy) return operands[0];
  if (node.op == Op::Contract) {
    const Extents& shape = operands[0].shape();
    Index all = axes_of(to_shape(shape));
    return compute_contraction(node, shape, {operands[0], all}, {operands[1], all}, symbols);
  }
  Array result(node.type.dtype, evaluate(node.type.shape, symbols));
  auto set = [&](int64_t i, int64_t value) {
    Scalar::integer(result.dtype(), value).store(result, i);
  };
  auto read = [&](int64_t i, int64_t offset) {
    Scalar::at(operands[0], inside(operands[0], offset)).store(result, i);
  };
  switch (node.op) {
    case Op::Iota: tabulate(node.index[0], result, symbols, set); break;
    case Op::Sizes:
      for (int64_t i = 0; i < result.size(); ++i) set(i, evaluate(node.index[i], symbols));
      break;
    case Op::Map: map_elements(*node.scalar, operands, result); break;
    case Op::View: tabulate(offset_in(operands[0], node.index), result, symbols, read); break;
    case Op::Assemble: assemble(node.index, operands, result, symbols); break;
    case Op::Reduce: reduce(*node.scalar, operands[0], result); break;
    case Op::Scan: scan(*node.scalar, node.number, operands[0], result); break;
    case Op::Gather:
      for (int64_t i = 0; i < result.size(); ++i) {
        read(i, locate(node, operands[0], operands.subspan(1), i));
      }
      break;
    case Op::Scatter: scatter(node, operands, result); break;
    default: bug("{} is not computed from arrays alone", node.op);
  }
  // Strings are moved as pointers into the operands, which the result may outlive.
  return result.dtype() == DType::String ? result.clone() : result;
}

}  // namespace braze
