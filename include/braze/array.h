#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "braze/dtype.h"

#pragma GCC visibility push(default)
namespace braze {

using Extents = std::vector<int64_t>;

/// Throws `Error` for a shape that no array can have.
int64_t count_elements(const Extents& shape);

/// A row-major tensor in host memory. Copies share the elements.
class Array {
 public:
  Array() = default;

  /// Allocates elements and leaves them uninitialised.
  Array(DType dtype, Extents shape);

  /// Refers to elements that live as long as `owner`, or as the caller sees to if that is null.
  Array(DType dtype, Extents shape, const void* data, std::shared_ptr<const void> owner = {},
        Extents room = {});

  /// Copies `values`, of which there must be as many as `shape` holds.
  static Array copy_of(DType dtype, Extents shape, std::span<const std::byte> values);

  template <class T>
  static Array of(const std::vector<T>& values, Extents shape) {
    return copy_of(dtype_of<T>(), std::move(shape), std::as_bytes(std::span(values)));
  }

  static Array of_strings(std::vector<std::string> values, Extents shape);

  DType dtype() const { return dtype_; }
  const Extents& shape() const { return shape_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  int64_t size() const { return size_; }
  int64_t byte_size() const { return size_ * size_of(dtype_); }
  std::byte* data() const { return data_; }
  std::span<std::byte> bytes() const;
  const std::shared_ptr<const void>& owner() const { return owner_; }

  /// If not empty, the shape of a larger array, in whose first corner this one lies. It then has no
  /// `bytes` or `values` of its own, but its `clone` does.
  const Extents& room() const { return room_; }

  /// The bytes from one element to the next along each axis.
  Extents strides() const;

  /// The elements as `T`, which must be their type.
  template <class T>
  std::span<T> values() const {
    expect(dtype_of<std::remove_const_t<T>>());
    return {reinterpret_cast<T*>(bytes().data()), static_cast<size_t>(size_)};
  }

  /// Element `i` of an array of strings.
  std::string_view string(int64_t i) const;

  /// The same elements under another shape.
  Array reshaped(Extents shape) const;

  /// An aligned copy that shares nothing with this array.
  Array clone() const;

  /// Writes the elements over those of `other`, which has the same dtype and shape.
  void copy_to(const Array& other) const;

 private:
  void expect(DType dtype) const;

  DType dtype_ = DType::F32;
  Extents shape_;
  Extents room_;
  int64_t size_ = 0;
  std::byte* data_ = nullptr;
  std::shared_ptr<const void> owner_;
};

}  // namespace braze
#pragma GCC visibility pop
