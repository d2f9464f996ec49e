// Fourier transforms, determinants and entropy.
#include <algorithm>
#include <bit>
#include <complex>
#include <numbers>
#include <random>

#include "runtime/host/functions.h"

namespace braze::host {
namespace {

using Complex = std::complex<double>;

/// The plain product. The standard one calls a library to recover infinities.
Complex times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// `steps` clockwise around a circle of `period` steps.
Complex turn(int64_t steps, int64_t period) {
  return std::polar(
      1.0, -2 * std::numbers::pi * static_cast<double>(steps) / static_cast<double>(period));
}

/// The transform of a length that is a power of two.
class Butterflies {
 public:
  explicit Butterflies(int64_t length) : length_(length) {
    for (int64_t i = 0; i < length / 2; ++i) turns_.push_back(turn(i, length));
  }

  void operator()(Complex* x) const {
    for (int64_t i = 1, mirrored = 0; i < length_; ++i) {
      for (int64_t bit = length_ / 2; ((mirrored ^= bit) & bit) == 0;) bit /= 2;
      if (i < mirrored) std::swap(x[i], x[mirrored]);
    }
    for (int64_t half = 1, stride = length_ / 2; half < length_; half *= 2, stride /= 2) {
      for (Complex* low = x; low < x + length_; low += 2 * half) {
        for (int64_t i = 0; i < half; ++i) {
          Complex turned = times(low[half + i], turns_[i * stride]);
          low[half + i] = low[i] - turned;
          low[i] += turned;
        }
      }
    }
  }

 private:
  int64_t length_;
  std::vector<Complex> turns_;
};

/// The transform of any length. Since 2jk = j² + k² - (k - j)², it is a convolution with a chirp,
/// which is done at a power of two (Bluestein's algorithm).
class ChirpTransform {
 public:
  explicit ChirpTransform(int64_t length)
      : kernel_(std::bit_ceil<uint64_t>(2 * length)), butterflies_(std::ssize(kernel_)) {
    for (int64_t i = 0, square = 0; i < length; square = (square + 2 * i++ + 1) % (2 * length)) {
      chirp_.push_back(turn(square, 2 * length));
      kernel_[i] = conj(chirp_[i]) / static_cast<double>(kernel_.size());
      kernel_[(kernel_.size() - i) % kernel_.size()] = kernel_[i];
    }
    butterflies_(kernel_.data());
  }

  void operator()(Complex* x) const {
    std::vector<Complex> work(kernel_.size());
    for (size_t i = 0; i < chirp_.size(); ++i) work[i] = times(x[i], chirp_[i]);
    butterflies_(work.data());
    // The inverse transform is the forward one between two conjugations.
    for (size_t i = 0; i < work.size(); ++i) work[i] = conj(times(work[i], kernel_[i]));
    butterflies_(work.data());
    for (size_t i = 0; i < chirp_.size(); ++i) x[i] = times(conj(work[i]), chirp_[i]);
  }

 private:
  std::vector<Complex> chirp_;
  std::vector<Complex> kernel_;
  Butterflies butterflies_;
};

/// Gaussian elimination with partial pivoting, which overwrites `matrix`.
double eliminate(double* matrix, int64_t n) {
  auto row = [&](int64_t i) { return matrix + i * n; };
  double product = 1;
  for (int64_t k = 0; k < n; ++k) {
    int64_t pivot = k;
    for (int64_t i = k + 1; i < n; ++i) {
      if (!(std::abs(row(i)[k]) <= std::abs(row(pivot)[k]))) pivot = i;
    }
    if (pivot != k) {
      std::swap_ranges(row(k), row(k + 1), row(pivot));
      product = -product;
    }
    product *= row(k)[k];
    if (row(k)[k] == 0) continue;
    for (int64_t i = k + 1; i < n; ++i) {
      double factor = row(i)[k] / row(k)[k];
      for (int64_t j = k + 1; j < n; ++j) row(i)[j] -= factor * row(k)[j];
    }
  }
  return product;
}

}  // namespace

Results fourier(Inputs inputs, ThreadPool& threads) {
  Array result = inputs[0].clone();
  if (result.size() == 0) return {result};
  int64_t length = result.shape()[result.rank() - 2];
  auto* rows = reinterpret_cast<Complex*>(result.data());
  auto apply = [&](const auto& transform) {
    for_ranges(threads, result.size() / 2 / length, 32 * length, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) transform(rows + row * length);
    });
  };
  std::has_single_bit<uint64_t>(length) ? apply(Butterflies(length))
                                        : apply(ChirpTransform(length));
  return {result};
}

Results determinant(Inputs inputs, ThreadPool& threads) {
  Array work = inputs[0].clone();
  int64_t n = work.shape().back();
  Array result(DType::F64, leading(work.shape(), 2));
  for_ranges(threads, result.size(), n * n * n, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      result.values<double>()[i] = eliminate(work.values<double>().data() + i * n * n, n);
    }
  });
  return {result};
}

Results entropy(Inputs, ThreadPool&) {
  // No generator keeps state here, since forked children would then all draw the same numbers.
  thread_local std::random_device device;
  return {Array::of<uint64_t>({uint64_t{device()} << 32 | device()}, {})};
}

}  // namespace braze::host
