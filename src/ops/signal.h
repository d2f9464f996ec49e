// Fourier transforms of [..., n, 1] real or [..., n, 2] complex numbers, computed in f64.
#pragma once

#include "graph/graph.h"

namespace braze::ops {

/// `x` cut, or padded with zeros, to `length`. The results of `fourier` are complex.
Tensor with_length(Tensor x, const Dim& length);

Tensor fourier(Tensor x);
Tensor inverse_fourier(Tensor x);

/// The first n / 2 + 1 terms, which settle the rest where `x` is real.
Tensor real_fourier(Tensor x);

/// The real signal of `length` whose `real_fourier` is `half`.
Tensor inverse_real_fourier(Tensor half, const Dim& length);

/// f64[`count`]: the sum of `coefficients[k] * cos(2 pi k i / period)`.
Tensor cosine_window(Graph& graph, const Dim& count, const Dim& period,
                     const std::vector<double>& coefficients);

/// f64[`length` / 2 + 1, `bands`]: triangles whose corners are evenly spaced in mels between the
/// two frequencies, and then rounded down to whole terms of a transform of `length`.
Tensor mel_weights(const Dim& bands, const Dim& length, Tensor sample_rate, Tensor lowest,
                   Tensor highest);

}  // namespace braze::ops
