#include "braze/nd/array.h"

#include "nd/step.h"

namespace braze::nd {
namespace {

/// A weak array with the value of `x`.
NdArray weakened(const NdArray& x) {
  NdArray result = apply({x}, {}, [](const Operands& in) { return in[0]; });
  result.state()->is_weak = true;
  return result;
}

sym::Expr combined(char op, const sym::Expr& a, const sym::Expr& b) {
  switch (op) {
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    case '/': return a / b;
    case '<': return sym::clamp(b - a, 0, 1);
    default: return 1 - sym::min(sym::max(a - b, b - a), 1);
  }
}

}  // namespace

NdArray::NdArray(Array data) : NdArray(std::move(data), false) {}

NdArray::NdArray(Array data, bool is_weak) : state_(std::make_shared<State>()) {
  require(data.dtype() != DType::String, "an array cannot hold strings");
  state_->dtype = data.dtype();
  state_->shape = data.shape();
  state_->is_weak = is_weak;
  bool is_usable =
      data.room().empty() && reinterpret_cast<uintptr_t>(data.data()) % size_of(data.dtype()) == 0;
  state_->data = is_usable ? std::move(data) : data.clone();
  state_->is_computed.store(true, std::memory_order_relaxed);
}

NdArray::NdArray(const Size& size)
    : NdArray(size.source() ? weakened(*size.source()) : NdArray(size.read())) {}

DType NdArray::dtype() const { return state_->dtype; }
int NdArray::rank() const { return static_cast<int>(state_->shape.size()); }
bool NdArray::is_traced() const { return state_->trace != nullptr; }

Size NdArray::dim(int axis) const {
  axis = normalize_axis(axis, rank());
  if (!state_->has_open_shape) return state_->shape[axis];
  return Size(apply({*this}, {},
                    [=](const Operands& in) { return ops::from_size(in.graph, in[0].dim(axis)); }));
}

Sizes NdArray::shape() const {
  return map(interval(0, rank()), [&](int axis) { return dim(axis); });
}

Size NdArray::size() const {
  Sizes sizes = shape();
  return std::accumulate(sizes.begin(), sizes.end(), Size(1), std::multiplies());
}

const Array& NdArray::data() const {
  if (!state_->is_computed) eval({*this});
  return state_->data;
}

Size::Size(const NdArray& scalar) {
  require(scalar.rank() == 0 && is_integer(scalar.dtype()),
          "a size must be an integer scalar, not {}{}", scalar.dtype(), scalar.state()->shape);
  if (scalar.is_traced()) {
    source_ = converted(scalar, DType::I64);
  } else {
    number_ = Scalar::at(scalar.data(), 0).to_integer();
  }
}

int64_t Size::read() const {
  if (!source_) return number_;
  std::optional<int64_t> example = source_->state()->example;
  require(example.has_value(), "a size that depends on traced data cannot be read as a number");
  NdArray guard = apply({}, {*this}, [=](const Operands& in) {
    prim::check(in.graph, {in.sizes[0], SizeCheck::Relation::Equal, *example, "", {}, true});
    return ops::from_size(in.graph, 0);
  });
  require(current_trace() != nullptr,
          "a traced size is read on another thread than its function's");
  current_trace()->guards.push_back(guard);
  return *example;
}

Size Size::combine(char op, const Size& a, const Size& b) {
  if (!a.source_ && !b.source_) {
    require(op != '/' || b.number_ != 0, "cannot divide a size by 0");
    return combined(op, a.number_, b.number_).offset();
  }
  return Size(apply({}, {a, b}, [=](const Operands& in) {
    const Dim& divisor = in.sizes[1];
    if (op == '/')
      ops::require_at_most(in.graph, 1, divisor * divisor, "cannot divide a size by 0");
    return ops::from_size(in.graph, combined(op, in.sizes[0], in.sizes[1]));
  }));
}

}  // namespace braze::nd
