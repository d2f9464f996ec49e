"""Resizing, sampling and boxes, against onnxruntime."""

import numpy as np
import pytest
from one_node import check, floats, integers, run, uniform
from support import normal

import braze

ALIGNMENTS = [
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
]
ROUNDINGS = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]


@pytest.mark.parametrize("alignment", ALIGNMENTS)
@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_resize_to_the_nearest_pixel(alignment, rounding):
    settings = {"coordinate_transformation_mode": alignment, "nearest_mode": rounding}
    check("Resize", normal(2, 3, 4, 5), None, floats(1, 1, 2, 4), **settings)
    check("Resize", normal(1, 2, 8, 6), None, None, [1, 2, 5, 1], **settings)


@pytest.mark.parametrize("alignment", ALIGNMENTS)
@pytest.mark.parametrize("mode", ["linear", "cubic"])
def test_resize_by_blending(alignment, mode):
    settings = {"coordinate_transformation_mode": alignment, "mode": mode}
    check("Resize", normal(2, 3, 7, 10), None, floats(1, 1, 1.7, 0.7), **settings)
    check(
        "Resize",
        normal(1, 2, 9, 1),
        None,
        None,
        [1, 2, 4, 3],
        exclude_outside=mode == "cubic",
        **settings,
    )


@pytest.mark.parametrize("mode", ["linear", "cubic"])
def test_resize_with_antialias(mode):
    x = normal(1, 2, 23, 9)
    check("Resize", x, None, None, [1, 2, 5, 12], mode=mode, antialias=1, exclude_outside=1)


def test_older_resizes():
    x = normal(1, 2, 6, 4)
    check("Upsample", x, scales=[1.0, 1.0, 2.0, 1.5], mode="linear", opset=7)
    check("Upsample", x, floats(1, 1, 3, 1.5), opset=9)
    check("Resize", x, floats(1, 1, 0.6, 0.6), opset=10)
    check("Resize", x, floats(), floats(), [1, 2, 3, 9], opset=11)


def test_resize_of_odd_inputs():
    check("Resize", normal(0, 2, 3), None, floats(1, 1, 2), wanted=np.zeros((0, 2, 6), np.float32))
    check("Resize", integers(0, 255, 3, 4, dtype=np.uint8), None, floats(1.5, 2))
    with pytest.raises(braze.Error, match="empty"):
        run("Resize", normal(0), None, None, [3])
    with pytest.raises(braze.Error, match="exactly one of scales and sizes"):
        run("Resize", normal(2), None, floats(2), [3])


@pytest.mark.parametrize("mode", ["linear", "nearest", "cubic"])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("corners", [0, 1])
def test_grid_sample(mode, padding, corners):
    settings = {"mode": mode, "padding_mode": padding, "align_corners": corners}
    check("GridSample", normal(2, 3, 5, 7), uniform(-2.5, 2.5, 2, 4, 9, 2), **settings)


def test_grid_sample_far_outside():
    x, grid = floats(1, 2, 3).reshape(1, 1, 3), floats(np.inf, -1e30, 1).reshape(1, 3, 1)
    check("GridSample", x, grid, align_corners=1, wanted=floats(0, 0, 3).reshape(x.shape))
    check("GridSample", x, grid, padding_mode="border", wanted=floats(3, 1, 3).reshape(x.shape))


@pytest.mark.parametrize("corners", [0, 1])
def test_affine_grid(corners):
    check("AffineGrid", normal(2, 2, 3), [2, 1, 3, 5], align_corners=corners)
    check("AffineGrid", normal(1, 3, 4), [1, 1, 2, 3, 5], align_corners=corners)


def test_deform_conv():
    x, w, offsets = normal(2, 4, 7, 6), normal(6, 2, 2, 3), normal(2, 24, 4, 3)
    settings = {"strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 1, 1]}
    mask = uniform(0, 1, 2, 12, 4, 3)
    check("DeformConv", x, w, offsets, normal(6), mask, group=2, offset_group=2, **settings)


def test_col2im():
    settings = {"strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 1, 1]}
    check("Col2Im", normal(2, 18, 12), [7, 6], [2, 3], **settings)


@pytest.mark.parametrize("samples", [0, 2])
@pytest.mark.parametrize("shift", ["half_pixel", "output_half_pixel"])
def test_roi_align(samples, shift):
    boxes = floats(0, 0, 21, 17, 3.5, 2, 4, 2.5, -6, 9, 30, 25).reshape(3, 4)
    settings = {"opset": 21, "sampling_ratio": samples, "coordinate_transformation_mode": shift}
    x = normal(2, 3, 9, 11)
    check(
        "RoiAlign",
        x,
        boxes,
        [1, 0, 1],
        output_height=2,
        output_width=3,
        spatial_scale=0.5,
        **settings,
    )
    check("RoiAlign", x, boxes[:0], np.zeros(0, np.int64), **settings)


def test_roi_align_takes_the_maximum_of_interpolated_samples():
    ramp = np.arange(16, dtype=np.float32).reshape(1, 1, 4, 4)
    box, last_sample = floats(1, 1, 3, 3)[None], 4 * 2 + 2
    wanted = np.full((1, 1, 1, 1), last_sample, np.float32)
    check("RoiAlign", ramp, box, [0], mode="max", sampling_ratio=2, wanted=wanted)


def test_max_roi_pool():
    boxes = floats(1, 0, 0, 21, 17, 0, 3, 2, 4, 2, 1, 15, 9, 50, 45).reshape(3, 5)
    check(
        "MaxRoiPool", normal(2, 3, 9, 11), boxes, pooled_shape=[2, 3], spatial_scale=0.5, opset=21
    )


@pytest.mark.parametrize("centered", [0, 1])
@pytest.mark.parametrize("count", [0, 300])
def test_non_max_suppression(centered, count):
    boxes, scores = uniform(0, 1, 2, count, 4), uniform(0, 1, 2, 3, count)
    check(
        "NonMaxSuppression",
        boxes,
        scores,
        [40],
        floats(0.3),
        floats(0.5),
        center_point_box=centered,
    )
