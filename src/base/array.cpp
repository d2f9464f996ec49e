#include "braze/array.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/ranges.h"

namespace braze {

int64_t count_elements(const Extents& shape) {
  constexpr int64_t kMostElements = int64_t{1} << 48;
  int64_t count = contains(shape, 0) ? 0 : 1;
  for (int64_t extent : shape) {
    require(extent >= 0, "the shape {} has a negative size", shape);
    require(!__builtin_mul_overflow(count, extent, &count) && count <= kMostElements,
            "the shape {} has more than 2^48 elements", shape);
  }
  return count;
}

Array::Array(DType dtype, Extents shape) : Array(dtype, std::move(shape), nullptr) {
  auto memory = allocate(byte_size());
  data_ = memory.get();
  owner_ = std::move(memory);
}

Array::Array(DType dtype, Extents shape, const void* data, std::shared_ptr<const void> owner,
             Extents room)
    : dtype_(dtype),
      shape_(std::move(shape)),
      room_(std::move(room)),
      size_(count_elements(shape_)),
      data_(static_cast<std::byte*>(const_cast<void*>(data))),
      owner_(std::move(owner)) {}

Array Array::copy_of(DType dtype, Extents shape, std::span<const std::byte> values) {
  require(count_elements(shape) * size_of(dtype) == std::ssize(values),
          "{} bytes cannot fill an array of {}{}", values.size(), dtype, shape);
  Array result(dtype, std::move(shape));
  std::ranges::copy(values, result.data());
  return result;
}

Array Array::of_strings(std::vector<std::string> values, Extents shape) {
  require(count_elements(shape) == std::ssize(values), "{} strings cannot fill the shape {}",
          values.size(), shape);
  struct Strings {
    std::vector<std::string> text;
    std::vector<const std::string*> pointers;
  };
  auto strings = std::make_shared<Strings>();
  strings->text = std::move(values);
  strings->pointers = map(strings->text, [](const std::string& text) { return &text; });
  return {DType::String, std::move(shape), strings->pointers.data(), strings};
}

std::span<std::byte> Array::bytes() const {
  require(room_.empty(), "the elements of this array have gaps between them: clone it first");
  return {data_, static_cast<size_t>(byte_size())};
}

Extents Array::strides() const {
  Extents strides(shape_.size(), size_of(dtype_));
  for (int axis = rank() - 1; axis > 0; --axis)
    strides[axis - 1] = strides[axis] * (room_.empty() ? shape_ : room_)[axis];
  return strides;
}

void Array::copy_to(const Array& other) const {
  require(dtype_ == other.dtype_ && shape_ == other.shape_, "cannot copy {}{} to {}{}", dtype_,
          shape_, other.dtype_, other.shape_);
  Extents from = strides();
  Extents to = other.strides();
  int outer = rank();
  int64_t run = size_of(dtype_);
  for (; outer > 0 && from[outer - 1] == run && to[outer - 1] == run; --outer)
    run *= shape_[outer - 1];
  for (int64_t i = 0; i * run < byte_size(); ++i) {
    const std::byte* source = data_;
    std::byte* target = other.data_;
    for (int64_t rest = i, axis = outer - 1; axis >= 0; rest /= shape_[axis--]) {
      source += rest % shape_[axis] * from[axis];
      target += rest % shape_[axis] * to[axis];
    }
    std::copy_n(source, run, target);
  }
}

std::string_view Array::string(int64_t i) const {
  const std::string* text = values<const std::string*>()[i];
  return text ? std::string_view(*text) : std::string_view();
}

Array Array::reshaped(Extents shape) const {
  require(count_elements(shape) == size_, "cannot reshape {} to {}", shape_, shape);
  return {dtype_, std::move(shape), bytes().data(), owner_};
}

Array Array::clone() const {
  if (dtype_ != DType::String) {
    Array copy(dtype_, shape_);
    copy_to(copy);
    return copy;
  }
  std::vector<std::string> text(size_);
  for (int64_t i = 0; i < size_; ++i) text[i] = string(i);
  return of_strings(std::move(text), shape_);
}

void Array::expect(DType dtype) const {
  require(dtype == dtype_, "the array holds {}, not {}", dtype_, dtype);
}

}  // namespace braze
