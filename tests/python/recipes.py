"""Random valid uses of the core operators, for `random_graphs.Builder`."""

import math

import numpy as np
from onnx import numpy_helper
from random_graphs import ALL, FLOATS, INTEGERS, NUMBERS, WIDE, RejectedError, magnitude, type_code

RECIPES = []
REALS = ["float32"] * 4 + ["float64"]


def recipe(function):
    RECIPES.append(function)
    return function


def finite(x):
    if not np.isfinite(x.array).all():
        raise RejectedError
    return x


def filled(x):
    if x.size == 0:
        raise RejectedError
    return x


@recipe
def smooth(g):
    ops = "Tanh Sigmoid Erf Sin Cos Atan Asinh Softplus Softsign Elu Selu LeakyRelu HardSigmoid"
    op = g.choice([*ops.split(), "HardSwish", "Gelu", "Mish"])
    g.node(op, finite(g.operand(["float32"] if op == "Selu" else REALS)), rounds=True, gain=2)


@recipe
def steep(g):
    ops = "Exp Log Sqrt Reciprocal Tan Sinh Cosh Asin Acos Acosh Atanh"
    op = g.choice(ops.split())
    finite(g.node(op, g.operand(FLOATS, exact=True), rounds=True))


@recipe
def piecewise(g):
    signed = [*WIDE, "int8"]
    g.node(g.choice(["Neg", "Abs", "Relu", "Identity"]), g.operand(signed))
    g.node("Clip", x := g.operand(WIDE), *[g.leaf(x.dtype.name, []) for _ in range(g.randrange(3))])


@recipe
def steps(g):
    op = g.choice(["Floor", "Ceil", "Round", "Sign", "IsNaN", "IsInf", "ThresholdedRelu"])
    g.node(op, g.operand(FLOATS, exact=True))


@recipe
def arithmetic(g):
    x = g.operand(NUMBERS)
    pair = [x, g.choice([x, g.beside(x), g.beside(x)])]
    op = g.choice(["Add", "Sub", "Mul", "Min", "Max"])
    g.node(op, *g.sample(pair, 2), gain=1 + magnitude(pair[1].array))


@recipe
def division(g):
    x = g.operand(NUMBERS, exact=True)
    divisor = g.beside(
        x,
        **g.choice(
            [
                {"low": 1},
                {"low": 1 if x.dtype.kind == "u" else -3, "high": 3 if x.dtype.kind == "u" else -2},
            ]
        ),
    )
    if g.flag():
        g.node("Div", x, divisor, rounds=True)
    elif magnitude(x.array) < 2**53:
        g.node("Mod", x, divisor, fmod=int(x.dtype.kind == "f" or g.flag()))


@recipe
def power(g):
    x = g.operand([*REALS, "int32", "int64"], exact=True)
    if magnitude(x.array) < 100:
        g.node("Pow", x, g.beside(x, g.choice([x.dtype.name, "int64"]), low=0), rounds=True)


@recipe
def bits(g):
    x = g.operand([*INTEGERS, "bool"])
    prefix = "" if x.dtype == bool else "Bitwise"
    y = g.node(prefix + g.choice(["And", "Or", "Xor"]), x, g.beside(x))
    if g.flag():
        g.node(prefix + "Not", y)
    elif x.dtype.kind == "u":
        g.node("BitShift", y, g.beside(y), direction=g.choice(["LEFT", "RIGHT"]))


@recipe
def select(g):
    x = g.operand(NUMBERS, exact=True)
    op = g.choice(["Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"])
    mask = g.node(op, x, g.beside(x))
    g.node("Where", mask, *g.sample([x, g.beside(mask, x.dtype.name)], 2))


@recipe
def cast(g):
    x, target = g.operand(ALL, exact=True), g.choice(ALL)
    if x.dtype.kind != "f" or (magnitude(x.array) < 128 and (x.array >= 0).all()) or target in WIDE:
        finite(g.node("Cast", x, to=type_code(target)))


@recipe
def reduce(g):
    op = g.choice(["Sum", "Min", "Max", "L1", "SumSquare", "Prod", "Mean", "L2", "LogSumExp"])
    rounds = op in ("Mean", "L2", "LogSumExp")
    x = g.operand(REALS if rounds or op == "Prod" else WIDE, exact=op in ("Prod", "SumSquare"))
    x = filled(x) if op in ("Mean", "Min", "Max") else x
    axes = g.axes(x.ndim)
    if x.dtype.kind == "f" or magnitude(x.array) < 100:
        axes = g.integers(axes) if axes else None
        finite(g.node("Reduce" + op, x, axes, keepdims=g.flag(), rounds=rounds, gain=x.size))


@recipe
def extreme_position(g):
    x = filled(g.operand(WIDE, 1, exact=True))
    op = g.choice(["ArgMin", "ArgMax"])
    g.node(op, x, axis=g.axis(x.ndim), keepdims=g.flag(), select_last_index=g.flag())


@recipe
def softmax(g):
    op = g.choice(["Softmax", "Softmax", "Hardmax"])
    x = filled(g.operand(REALS, 1, exact=op == "Hardmax"))
    g.node(op, x, axis=g.axis(x.ndim), rounds=op != "Hardmax", gain=2)


@recipe
def normalize(g):
    x = filled(g.operand(["float32"], 3, exact=True))
    op = g.choice(["Layer", "Batch", "Instance"])
    axis = g.axis(x.ndim)
    shape = x.shape[axis:] if op == "Layer" else [x.shape[1]]
    parameters = [g.leaf("float32", shape, low=1) for _ in range(4 if op == "Batch" else 2)]
    attributes = {"axis": axis} if op == "Layer" else {}
    if magnitude(x.array) < 20:
        g.node(op + "Normalization", x, *parameters, epsilon=0.5, rounds=True, **attributes)


@recipe
def reshape(g):
    x = g.operand(ALL)
    shape = g.sample([*x.shape, 1], x.ndim + 1)
    if len(shape) > 1 and g.flag():
        shape[:2] = [shape[0] * shape[1]]
    literal = 0 in shape
    if not literal:
        shape = [
            0 if (size,) == x.shape[i : i + 1] and g.flag() else size
            for i, size in enumerate(shape)
        ]
        if g.flag():
            shape[g.randrange(len(shape))] = -1
    g.node("Reshape", x, g.integers(shape), allowzero=int(literal))


@recipe
def computed_shape(g):
    x = g.operand(ALL, 1)
    order = g.sample(range(x.ndim), x.ndim)
    shape = g.node("Gather", g.node("Shape", x), g.integers(order))
    match g.randrange(4):
        case 0:
            g.node("Reshape", x, shape, allowzero=int(x.size == 0))
        case 1:
            value = numpy_helper.from_array(np.array([2], g.choice(ALL)))
            g.node("ConstantOfShape", shape, value=value)
        case 2:
            size = g.node("Gather", shape, g.integers(-1))
            ends = g.sample([size, g.integers(g.randint(-4, 4))], 2)
            g.node("Range", *ends, g.integers(g.choice([1, 1, 2, -1, -3])))
        case 3:
            g.node("Expand", g.leaf(g.choice(ALL), [1] * g.randrange(3)), shape)


@recipe
def rearrange(g):
    x = g.operand(ALL, 1)
    match g.randrange(6):
        case 0 | 1:
            g.node("Transpose", x, perm=g.sample(range(x.ndim), x.ndim))
        case 2:
            g.node("Flatten", filled(x), axis=g.randint(-x.ndim, x.ndim))
        case 3:
            g.node("Unsqueeze", x, g.integers([g.axis(x.ndim + 1)]))
        case 4:
            ones = [axis for axis in g.axes(x.ndim) if x.shape[axis] == 1]
            g.node("Squeeze", x, *([g.integers(ones)] if ones else []))
        case 5:
            g.node("Tile", x, g.integers([g.choice([1, 1, 2, 3]) for _ in x.shape]))


@recipe
def expand(g):
    x = g.operand(ALL, most=3)
    shape = [g.choice(g.sizes) if size == 1 else g.choice([size, 1]) for size in (1, *x.shape)]
    g.node("Expand", x, g.integers(shape[g.flag() :]))


@recipe
def blocks(g):
    x = filled(g.operand(REALS, 4))
    if x.shape[1] % 4 == 0:
        g.node("DepthToSpace", x, blocksize=2, mode=g.choice(["DCR", "CRD"]))
    elif x.shape[2] % 2 == x.shape[3] % 2 == 0:
        g.node("SpaceToDepth", x, blocksize=2)


@recipe
def slice_(g):
    x = g.operand(ALL, 1)
    axes = g.axes(x.ndim, 1)
    steps = [g.choice([1, 1, 1, 2, 3, -1, -2]) for _ in axes]
    starts, ends = [], []
    for axis, step in zip(axes, steps, strict=True):
        size = x.shape[axis]
        start, end = sorted([g.randint(0, size), g.randint(0, size + 1)], reverse=step < 0)
        starts.append(g.choice([start, start - size]))
        ends.append(g.choice([end, end - size, 2**63 - 1 if step > 0 else -(2**63)]))
    g.node("Slice", x, *map(g.integers, (starts, ends, axes, steps)))


@recipe
def gather(g):
    x = g.operand(ALL, 1, 3)
    axis = g.axis(x.ndim)
    if size := x.shape[axis]:
        indices = g.leaf(g.choice(["int32", "int64"]), g.shape(0, 2), -size, size - 1)
        g.node("Gather", x, filled(indices), axis=axis)


@recipe
def concat(g):
    x = g.operand(ALL, 1)
    axis = g.axis(x.ndim)
    shape = list(x.shape)
    shape[axis] = g.choice(g.sizes)
    pieces = [x, g.leaf(x.dtype.name, shape), x]
    g.node("Concat", *g.sample(pieces, g.randint(1, 3)), axis=axis)


@recipe
def split(g):
    x = g.operand(ALL, 1)
    axis = g.axis(x.ndim)
    first = g.randint(0, x.shape[axis])
    if x.shape[axis] > 1 and g.flag():
        g.node("Split", x, axis=axis, num_outputs=2, outputs=2)
    else:
        g.node("Split", x, g.integers([first, x.shape[axis] - first]), axis=axis, outputs=2)


@recipe
def pad(g):
    x = g.operand(WIDE, 1)
    mode = g.choice(["constant", "constant", "reflect", "edge", "wrap"])
    amounts = [g.choice([0, 0, 1, 2, 5]) for _ in range(2 * x.ndim)]
    value = g.leaf(x.dtype.name, []) if g.flag() else None
    g.node("Pad", x if mode == "constant" else filled(x), g.integers(amounts), value, mode=mode)


@recipe
def triangle(g):
    g.node("Trilu", g.operand(WIDE, 2), g.integers(g.randint(-3, 3)), upper=g.flag())


@recipe
def matmul(g):
    x = g.operand(WIDE, 1)
    batch = [g.choice([size, 1]) for size in x.shape[g.randrange(x.ndim) : -2]]
    shape = [*batch, x.shape[-1], g.choice([*g.sizes, 33])] if g.randrange(6) else x.shape[-1:]
    g.node("MatMul", x, g.leaf(x.dtype.name, shape), gain=3 * x.shape[-1])


@recipe
def gemm(g):
    x, flip_a, flip_b = g.operand(REALS, 2, 2), g.flag(), g.flag()
    depth, columns = x.shape[1 - flip_a], g.choice(g.sizes)
    weights = g.leaf(x.dtype.name, [columns, depth] if flip_b else [depth, columns])
    bias = g.leaf(x.dtype.name, g.choice([[], [columns], [x.shape[flip_a], 1]]))
    scales = {"alpha": g.choice([1.0, -2.0]), "beta": g.choice([1.0, 0.0, 3.0])}
    g.node("Gemm", x, weights, bias, transA=flip_a, transB=flip_b, gain=6 * depth, **scales)


def window(g, x):
    """Attributes of a window that always meets `x`."""
    kernel = [g.randint(1, min(size + 1, 4)) for size in x.shape[2:]]
    attributes = {"kernel_shape": kernel, "strides": [g.choice([1, 1, 2, 3]) for _ in kernel]}
    if g.randrange(5) == 0:
        return attributes | {"auto_pad": g.choice(["SAME_UPPER", "SAME_LOWER"])}
    spans = list(zip(kernel, x.shape[2:], strict=True))
    dilations = [g.choice([1, 1, 2]) if 2 * k <= size else 1 for k, size in spans]
    pads = [g.randint(int(k > size), k - 1) for k, size in spans * 2]
    return attributes | {"dilations": dilations, "pads": pads}


@recipe
def convolve(g):
    x = filled(g.operand(["float32"], 3))
    channels, attributes = x.shape[1], window(g, x)
    group = g.choice([1, *(d for d in range(1, channels + 1) if channels % d == 0)])
    filters, kernel = g.choice([1, 2, 3, 9]), attributes["kernel_shape"]
    weights = g.leaf("float32", [filters * group, channels // group, *kernel])
    bias = [g.leaf("float32", [filters * group])] * g.flag()
    g.node(
        "Conv", x, weights, *bias, group=group, gain=3 * channels * math.prod(kernel), **attributes
    )


@recipe
def convolve_transposed(g):
    x = filled(g.operand(["float32"], 3))
    attributes = window(g, x)
    filters, kernel = g.choice([1, 2, 5]), attributes["kernel_shape"]
    if "pads" in attributes and x.size < 500:
        weights = g.leaf("float32", [x.shape[1], filters, *kernel])
        extra = [g.randrange(stride) for stride in attributes["strides"]]
        gain = 3 * weights.size
        filled(g.node("ConvTranspose", x, weights, output_padding=extra, gain=gain, **attributes))


@recipe
def pool(g):
    x = filled(g.operand(["float32"], 3))
    attributes = window(g, x)
    if "pads" not in attributes or x.size > 500:
        g.node("GlobalAveragePool", x, rounds=True)
    elif g.flag() and max(attributes["strides"] + attributes["dilations"]) > 1:
        # With unit steps, the reference evaluator puts the pads on the wrong axes.
        g.node("MaxPool", x, ceil_mode=g.flag(), **attributes)
    else:
        attributes |= {"ceil_mode": g.flag(), "count_include_pad": g.flag()}
        g.node("AveragePool", x, rounds=True, **attributes)
