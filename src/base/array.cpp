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

Array::Array(DType dtype, Extents shape, const void* data, std::shared_ptr<const void> owner)
    : dtype_(dtype),
      shape_(std::move(shape)),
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

std::string_view Array::string(int64_t i) const {
  const std::string* text = values<const std::string*>()[i];
  return text ? std::string_view(*text) : std::string_view();
}

Array Array::reshaped(Extents shape) const {
  require(count_elements(shape) == size_, "cannot reshape {} to {}", shape_, shape);
  return {dtype_, std::move(shape), data_, owner_};
}

Array Array::clone() const {
  if (dtype_ != DType::String) return copy_of(dtype_, shape_, bytes());
  std::vector<std::string> text(size_);
  for (int64_t i = 0; i < size_; ++i) text[i] = string(i);
  return of_strings(std::move(text), shape_);
}

void Array::expect(DType dtype) const {
  require(dtype == dtype_, "the array holds {}, not {}", dtype_, dtype);
}

}  // namespace braze
