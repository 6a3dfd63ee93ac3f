"""A tile: a square of as many vectors as a vector has lanes, held in registers.

Tiles take the arithmetic, `store` and `where_above` of vectors. They let a kernel turn rows of a
table on their side, so that each lane works on a row of its own.
"""

from functools import reduce
from typing import Any

from numba import types
from numba.extending import intrinsic

from topicsieve.kernels.simd import LANES, VECTOR, Lanes, address, shuffle

CELLS = LANES * LANES
_TILE = Lanes(CELLS)


def _split(builder: Any, tile: Any) -> list[Any]:
    runs = (list(range(first, first + LANES)) for first in range(0, CELLS, LANES))
    return [shuffle(builder, tile, tile, run) for run in runs]


def _join(builder: Any, vectors: list[Any]) -> Any:
    while len(vectors) > 1:
        both = list(range(2 * vectors[0].type.count))
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [shuffle(builder, first, second, both) for first, second in pairs]
    return vectors[0]


def _transpose(builder: Any, vectors: list[Any]) -> list[Any]:
    """Swap the two off-diagonal quarters of ever smaller squares."""
    step = LANES // 2
    while step:
        low = [i if i & step == 0 else LANES + i - step for i in range(LANES)]
        high = [lane + step for lane in low]
        vectors = [
            shuffle(builder, vectors[k & ~step], vectors[k | step], high if k & step else low)
            for k in range(LANES)
        ]
        step //= 2
    return vectors


def _row_addresses(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """From (array, starts, first, offset), where ``array.flat[starts[first + k] + offset]`` lie."""
    array, starts, first, offset = arguments[:4]
    data = context.make_array(signature.args[1])(context, builder, starts).data
    places = (builder.gep(data, [builder.add(first, first.type(k))]) for k in range(LANES))
    positions = (builder.add(builder.load(place), offset) for place in places)
    return [address(context, builder, signature.args[0], array, at) for at in positions]


@intrinsic
def load_tile(typing: Any, array: Any, position: Any) -> Any:
    """``array.flat[position : position + CELLS]``"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = address(context, builder, array, arguments[0], arguments[1], _TILE)
        return builder.load(place, align=4)

    return _TILE(array, types.intp), build


@intrinsic
def load_sideways(typing: Any, array: Any, starts: Any, first: Any, offset: Any) -> Any:
    """The tile whose lane k runs along ``array.flat[starts[first + k] + offset :]``."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        places = _row_addresses(context, builder, signature, arguments)
        return _join(builder, _transpose(builder, [builder.load(at, align=4) for at in places]))

    return _TILE(array, starts, types.intp, types.intp), build


@intrinsic
def store_sideways(typing: Any, array: Any, starts: Any, first: Any, offset: Any, tile: Any) -> Any:
    """Put a tile where `load_sideways` would find it."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        places = _row_addresses(context, builder, signature, arguments)
        vectors = _transpose(builder, _split(builder, arguments[4]))
        for vector, place in zip(vectors, places, strict=True):
            builder.store(vector, place, align=4)

    return types.void(array, starts, types.intp, types.intp, _TILE), build


@intrinsic
def spread(typing: Any, array: Any, position: Any) -> Any:
    """The tile whose vector k has ``array.flat[position + k]`` in every lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        places = (builder.add(arguments[1], arguments[1].type(k)) for k in range(LANES))
        single = (address(context, builder, array, arguments[0], at, Lanes(1)) for at in places)
        values = [builder.load(at, align=4) for at in single]
        return _join(builder, [shuffle(builder, value, value, [0] * LANES) for value in values])

    return _TILE(array, types.intp), build


@intrinsic
def repeat(typing: Any, vector: Any) -> Any:
    """The tile that has this vector in every place."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _join(builder, [arguments[0]] * LANES)

    return _TILE(VECTOR), build


@intrinsic
def add_products(typing: Any, vector: Any, first: Any, second: Any) -> Any:
    """``vector + (first * second).sum(axis=0)``, for two tiles."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def add(total: Any, term: Any) -> Any:
            return builder.fadd(total, term, flags=("contract",))

        pairs = zip(_split(builder, arguments[1]), _split(builder, arguments[2]), strict=True)
        products = [builder.fmul(*pair, flags=("contract",)) for pair in pairs]
        # Two chains halve the wait.
        return add(reduce(add, products[::2], arguments[0]), reduce(add, products[1::2]))

    return VECTOR(VECTOR, _TILE, _TILE), build
