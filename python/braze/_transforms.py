"""Functions of functions, over nested tuples, lists and dictionaries of arrays."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar, cast

from numpy.typing import ArrayLike

from braze import _arrays
from braze._arrays import _Structure, _take_apart, array, moveaxis
from braze._core import Error

__all__ = ["compile", "cond", "explain", "grad", "value_and_grad", "vmap", "while_loop"]

P = ParamSpec("P")
T = TypeVar("T")
Function = Callable[..., Any]


def compile(function: Callable[P, T]) -> Callable[P, T]:
    """`function` as fused machine code, traced once for each structure, dtype and rank."""
    call = _arrays._Compiled().call

    @functools.wraps(function)
    def compiled(*args: P.args, **kwargs: P.kwargs) -> Any:
        return call(function, (args, kwargs))

    return compiled


def explain(function: Function, *args: Any, after: str = "steps") -> str:
    """What `function` is compiled to for `args`: its kernels, or the result of another pass."""
    leaves, structure = _take_apart(args, False)

    def flat(arrays: Any) -> list[array]:
        return _take_apart(function(*structure.build(arrays)), False)[0]

    return _arrays._explain(flat, leaves, after)


def _in_order_of(model: Any, tree: Any) -> Any:
    """`tree`, with the keys of its dictionaries in the order of those in `model`."""
    if isinstance(tree, dict) and isinstance(model, dict) and tree.keys() == model.keys():
        return {key: _in_order_of(model[key], tree[key]) for key in model}
    if type(tree) in (list, tuple) and type(model) is type(tree) and len(model) == len(tree):
        return type(tree)(map(_in_order_of, model, tree))
    return tree


class _Results:
    """Takes apart what traced functions return, which must all have one structure."""

    def __init__(self, what: str = "") -> None:
        self.what = what
        self.first: Any = None
        self.structure: _Structure | None = None

    def take(self, tree: Any) -> list[array]:
        leaves, structure = _take_apart(_in_order_of(self.first, tree), True)
        if self.structure is None:
            self.first, self.structure = tree, structure
        elif not structure.matches(self.structure):
            raise Error(f"{self.what} differ in their lists, dictionaries or constants")
        return leaves

    def build(self, leaves: Sequence[ArrayLike]) -> Any:
        assert self.structure is not None
        return self.structure.build(leaves)


def cond(
    predicate: ArrayLike, if_true: Callable[..., T], if_false: Callable[..., T], *operands: Any
) -> T:
    """The function that `predicate` chooses, of `operands`. The other does not run."""
    leaves, structure = _take_apart(operands, False)
    results = _Results("the results of the two branches")

    def flat(branch: Function) -> Function:
        return lambda arrays: results.take(branch(*structure.build(arrays)))

    return cast(T, results.build(_arrays._cond(predicate, flat(if_true), flat(if_false), leaves)))


def while_loop(
    condition: Callable[[Any], ArrayLike], body: Callable[[Any], Any], state: Any
) -> Any:
    """Applies `body` to `state` while `condition` of it holds."""
    states = _Results("what a loop's body takes and gives")
    return states.build(
        _arrays._while_loop(
            lambda arrays: [condition(states.build(arrays))],
            lambda arrays: states.take(body(states.build(arrays))),
            states.take(state),
        )
    )


def _only_arrays(tree: Any, takes_numbers: bool, job: str) -> tuple[list[array], _Structure]:
    leaves, structure = _take_apart(tree, takes_numbers)
    for constant in structure.constants():
        if constant is not None:
            raise Error(f"cannot {job} a {type(constant).__name__}: use lists and dictionaries")
    return leaves, structure


def _replaced(args: Sequence[Any], positions: Sequence[int], values: Sequence[Any]) -> list[Any]:
    result = list(args)
    for position, value in zip(positions, values, strict=True):
        result[position] = value
    return result


def value_and_grad(function: Function, argnums: int | Sequence[int] = 0) -> Function:
    """A function that gives the result of `function`, and its gradient in the arguments `argnums`.

    The result is a scalar, or a tuple that starts with one.
    """
    positions = list(argnums) if isinstance(argnums, Sequence) else [argnums]

    @functools.wraps(function)
    def both(*args: Any, **kwargs: Any) -> Any:
        if len({i % len(args) for i in positions if -len(args) <= i < len(args)}) != len(positions):
            raise Error(f"argnums must name different ones of {len(args)} arguments, not {argnums}")
        leaves, structure = _only_arrays(tuple(args[i] for i in positions), True, "differentiate")
        results = _Results()

        def flat(arrays: Any) -> list[array]:
            arguments = _replaced(args, positions, structure.build(arrays))
            result = function(*arguments, **kwargs)
            first = result[0] if isinstance(result, tuple | list) and result else result
            if first is None or isinstance(first, tuple | list | dict):
                raise Error("the function to differentiate must give a scalar, or start with one")
            return results.take(result)

        values, flat_gradients = _arrays._value_and_grad(flat, leaves)
        gradients = structure.build(flat_gradients)
        return results.build(values), gradients if isinstance(argnums, Sequence) else gradients[0]

    return both


def grad(function: Function, argnums: int | Sequence[int] = 0) -> Function:
    """The same as `value_and_grad`, without the value."""
    both = value_and_grad(function, argnums)
    return functools.wraps(function)(lambda *args, **kwargs: both(*args, **kwargs)[1])


def vmap(
    function: Function, in_axes: int | Sequence[int | None] = 0, out_axes: int | Sequence[int] = 0
) -> Function:
    """`function` of each slice along `in_axes`, which has one for each argument or one for all.

    An argument whose axis is None is passed whole.
    """

    @functools.wraps(function)
    def mapped(*args: Any, **kwargs: Any) -> Any:
        axes = in_axes if isinstance(in_axes, Sequence) else [in_axes] * len(args)
        if len(axes) != len(args):
            raise Error(f"in_axes has {len(axes)} axes, but the call has {len(args)} arguments")
        positions = [i for i, axis in enumerate(axes) if axis is not None]
        given, structure = _only_arrays([args[i] for i in positions], False, "map over")
        leaves = [
            moveaxis(x, axes[i] or 0, 0)
            for i, tree in zip(positions, structure.build(given), strict=True)
            for x in _take_apart(tree, False)[0]
        ]
        results = _Results()

        def flat(arrays: Any) -> list[array]:
            arguments = _replaced(args, positions, structure.build(arrays))
            return results.take(function(*arguments, **kwargs))

        stacked = _arrays._vmap(flat, leaves)
        ends = out_axes if isinstance(out_axes, Sequence) else [out_axes] * len(stacked)
        if len(ends) != len(stacked):
            raise Error(f"out_axes has {len(ends)} axes, but there are {len(stacked)} results")
        return results.build([moveaxis(x, 0, end) for x, end in zip(stacked, ends, strict=True)])

    return mapped
