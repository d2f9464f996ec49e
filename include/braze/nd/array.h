#pragma once

#include <functional>
#include <optional>

#include "braze/array.h"

#pragma GCC visibility push(default)
namespace braze::nd {

class Size;
using Sizes = std::vector<Size>;

/// An immutable array, which is computed when its elements are first needed. Copies share them.
class NdArray {
 public:
  struct State;

  // NOLINTBEGIN(google-explicit-constructor)
  /// Shares the elements, which must not change from now on.
  NdArray(Array data);

  /// A number or a size is weak: it takes the dtype of the arrays that it meets.
  template <class T>
    requires std::is_arithmetic_v<T>
  NdArray(T number)
      : NdArray(Array::copy_of(dtype_of<T>(), {}, std::as_bytes(std::span(&number, 1))), true) {}
  NdArray(const Size& size);
  // NOLINTEND(google-explicit-constructor)

  explicit NdArray(std::shared_ptr<State> state) : state_(std::move(state)) {}

  DType dtype() const;
  int rank() const;
  Size dim(int axis) const;
  Sizes shape() const;
  Size size() const;
  std::string_view device() const { return "cpu"; }

  /// Whether it stands for a value in a function that is being traced, and so has no elements.
  bool is_traced() const;

  /// The elements, which must not be written.
  const Array& data() const;

  const std::shared_ptr<State>& state() const { return state_; }

 private:
  NdArray(Array data, bool is_weak);

  std::shared_ptr<State> state_;
};

using NdArrays = std::vector<NdArray>;
using Function = std::function<NdArrays(const NdArrays&)>;

/// Computes `arrays` together, which is quicker than one by one. `poll` is as in `RunOptions`.
void eval(const NdArrays& arrays, void (*poll)() = nullptr);

/// A whole number that may differ from one call of a compiled function to the next.
class Size {
 public:
  template <std::integral T>
  Size(T number) : number_(static_cast<int64_t>(number)) {}  // NOLINT(google-explicit-constructor)

  /// The value of an integer scalar.
  explicit Size(const NdArray& scalar);

  /// The number. A function that reads it, or compares it, is traced again for another answer.
  int64_t read() const;

  /// What computes it, unless it is fixed.
  const std::optional<NdArray>& source() const { return source_; }

  friend Size operator+(const Size& a, const Size& b) { return combine('+', a, b); }
  friend Size operator-(const Size& a, const Size& b) { return combine('-', a, b); }
  friend Size operator*(const Size& a, const Size& b) { return combine('*', a, b); }

  /// Rounds down.
  friend Size operator/(const Size& a, const Size& b) { return combine('/', a, b); }
  friend Size operator%(const Size& a, const Size& b) { return a - a / b * b; }

  friend bool operator==(const Size& a, const Size& b) { return combine('=', a, b).read() != 0; }
  friend bool operator<(const Size& a, const Size& b) { return combine('<', a, b).read() != 0; }
  friend bool operator>(const Size& a, const Size& b) { return b < a; }
  friend bool operator<=(const Size& a, const Size& b) { return !(b < a); }
  friend bool operator>=(const Size& a, const Size& b) { return !(a < b); }

 private:
  static Size combine(char op, const Size& a, const Size& b);

  int64_t number_ = 0;
  std::optional<NdArray> source_;
};

/// Some axes, or all of them. A negative axis counts from the end.
struct Axes : std::optional<Extents> {
  // NOLINTBEGIN(google-explicit-constructor)
  Axes() = default;
  Axes(int axis) : optional(Extents{axis}) {}
  Axes(Extents axes) : optional(std::move(axes)) {}
  Axes(std::initializer_list<int64_t> axes) : optional(axes) {}
  // NOLINTEND(google-explicit-constructor)
};

/// The dtype that `arrays` are promoted to when they meet.
DType result_type(const NdArrays& arrays);

}  // namespace braze::nd
#pragma GCC visibility pop
