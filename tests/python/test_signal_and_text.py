"""Fourier transforms, determinants and strings."""

import numpy as np
import pytest
from one_node import check, integers, run
from support import normal

import braze


def parts(z):
    return np.stack([z.real, z.imag], -1).astype(np.float32)


def strings(*values):
    return np.array(values, object)


@pytest.mark.parametrize("length", [1, 2, 7, 12, 64, 400])
def test_fourier_transforms(length):
    x = normal(3, 12, 2, 2)
    z = x[..., 0].astype(np.float64) + 1j * x[..., 1]
    check("DFT", x, length, 1, wanted=parts(np.fft.fft(z, length, 1)))
    check("DFT", x, length, 1, inverse=1, wanted=parts(np.fft.ifft(z, length, 1)))
    check("DFT", x[..., :1], length, 1, onesided=1, wanted=parts(np.fft.rfft(z.real, length, 1)))
    wanted = parts(np.fft.irfft(z, length, 1))[..., :1]
    check("DFT", x, length, 1, onesided=1, inverse=1, wanted=wanted)


def test_short_time_transform():
    x, window = normal(2, 53, 1), normal(20)
    frames = np.lib.stride_tricks.sliding_window_view(x[..., 0], 20, 1)[:, ::5]
    check("STFT", x, 5, window, wanted=parts(np.fft.rfft(frames * window.astype(np.float64))))


def test_real_terms_have_the_phase_that_numpy_gives_them():
    x = normal(50, 20, 1)
    (terms,) = run("DFT", x, onesided=1)
    real, imaginary = terms[:, [0, 10]].T
    assert abs(imaginary).max() < 1e-37
    exported = np.where(real < 0, np.where(imaginary > 0, np.pi, -np.pi), 0)
    np.testing.assert_allclose(exported.T, np.angle(np.fft.rfft(x[..., 0])[:, [0, 10]].real))


def test_mel_weights():
    check("MelWeightMatrix", 20, 256, 16000, np.float32(60), np.float32(7600))


@pytest.mark.parametrize("shape", [(5, 5), (3, 2, 4, 4), (2, 0, 0), (0, 3, 3)])
def test_determinant(shape):
    check("Det", normal(*shape), wanted=np.linalg.det(normal(*shape)))


@pytest.mark.parametrize("delimiter", [None, " ", "ab"])
@pytest.mark.parametrize("most", [-1, 0, 2])
def test_split_agrees_with_python(delimiter, most):
    texts = strings(" a  b\tab", "xababy z w v", "é")
    pieces = [text.split(delimiter, most) for text in texts]
    counts = np.array([len(row) for row in pieces])
    padded = strings(*[row + [""] * (counts.max() - len(row)) for row in pieces])
    check("StringSplit", texts, delimiter=delimiter, maxsplit=most, wanted=[padded, counts])


def test_case_beyond_ascii():
    words = strings("Éte", "ДОМ", "the", "𐐨x")
    settings = {"stopwords": ["дом", "THE"], "case_change_action": "UPPER"}
    check("StringNormalizer", words, **settings, wanted=strings("ÉTE", "𐐀X"))


def test_patterns():
    texts = strings("a" * 100_000, "é", "")
    check("RegexFullMatch", texts, pattern=r"(a*)*b|\pL", wanted=np.array([False, True, False]))
    with pytest.raises(braze.Error, match="cannot use the pattern"):
        run("RegexFullMatch", texts, pattern="(a")


@pytest.mark.parametrize("mode", ["TF", "IDF", "TFIDF"])
@pytest.mark.parametrize("shape", [(40,), (3, 17), (2, 1)])
def test_ngrams(mode, shape):
    tokens, pool = integers(0, 4, *shape), [1, 3, 0, 1, 2, 2, 3, 0, 0, 1, 2]
    settings = {
        "mode": mode,
        "ngram_counts": [0, 2, 8],
        "ngram_indexes": list(range(6)),
        "weights": [0.5, 1.0, 2.0, 3.0, 4.0, 5.0],
        "min_gram_length": 1,
        "max_gram_length": 3,
        "max_skip_count": 2,
    }
    check("TfIdfVectorizer", tokens, pool_int64s=pool, **settings)
    words = tokens.astype(str).astype(object)
    check("TfIdfVectorizer", words, pool_strings=[str(token) for token in pool], **settings)
