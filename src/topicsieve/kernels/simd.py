"""Explicit SIMD vectors for Numba, and the padded arrays that they read.

Numba's auto-vectoriser cannot keep eight dot products in registers at once. Explicit LLVM vectors
can, and LLVM still lowers them to whatever the CPU has: AVX-512, AVX2 or NEON.

- A *vector* is ``LANES`` float32 values. It supports ``+ - * /`` and the functions below.
- A *tile* is a ``LANES x LANES`` matrix: ``LANES`` vectors end to end. It supports the same
  arithmetic, `store` and `where_above`. Transposing a tile gives each row of an array its own lane.
- A *padded* array is C-contiguous float32, with rows widened by zeros to whole vectors.

Arrays are addressed by flat position, without bounds checks.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config, imputils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from topicsieve.arrays import Floats
from topicsieve.kernels.jit import helper

# The width follows the CPU that Numba compiles for, because Numba's cache is keyed on that CPU.
_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 16 if "+avx512f" in _FEATURES else 8
_CACHE_LINE = 64
_ROOT_HALF_BITS = int(np.float32(0.5**0.5).view(np.int32))
_LOG_TWO = float(np.log(2))

_FLOAT = ir.FloatType()
_INT = ir.IntType(32)
TILE_SIZE = LANES * LANES


class Lanes(types.Type):
    """Numba's type for a vector of ``count`` float32 values."""

    def __init__(self, count: int) -> None:
        super().__init__(name=f"float32x{count}")
        self.count = count


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(_FLOAT, kind.count))


VECTOR = Lanes(LANES)
_TILE = Lanes(TILE_SIZE)
_FLOATS = ir.VectorType(_FLOAT, LANES)


def padded_zeros(n_rows: int, n_columns: int, *, clear: bool = True) -> Floats:
    """Return ``np.zeros((n_rows, n_columns), np.float32)``, widened to whole vectors.

    The array starts on a cache line. With ``clear=False`` it is uninitialised.
    """
    width = -(-n_columns // LANES) * LANES
    memory = (np.zeros if clear else np.empty)(n_rows * width + _CACHE_LINE // 4, np.float32)
    start = -memory.ctypes.data % _CACHE_LINE // 4
    return memory[start : start + n_rows * width].reshape(n_rows, width)


def padded(table: Floats) -> Floats:
    """Return a float32 copy of a 2-D array, in the layout of `padded_zeros`."""
    copy = padded_zeros(*table.shape)
    copy[:, : table.shape[1]] = table
    return copy


def _address(
    context: Any, builder: Any, kind: Any, array: Any, position: Any, lanes: Lanes = VECTOR
) -> Any:
    """Emit a pointer to the vector that starts at ``array.flat[position]``."""
    data = context.make_array(kind)(context, builder, array).data
    pointer = context.get_value_type(lanes).as_pointer()
    return builder.bitcast(builder.gep(data, [position]), pointer)


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    """Emit ``np.concatenate([first, second])[lanes]``."""
    mask = ir.Constant(ir.VectorType(_INT, len(lanes)), lanes)
    return builder.shuffle_vector(first, second, mask)


def _fold(builder: Any, first: Any, second: Any, unit: int, span: int) -> Any:
    """Emit one level of a horizontal sum of two vectors: add neighbouring runs of ``unit`` lanes.

    Each ``span`` of lanes in the result has the sums from that span of ``first``, then ``second``.
    """
    even = [
        vector + start + lane
        for start in range(0, LANES, span)
        for vector in (0, LANES)
        for lane in range(span)
        if not lane & unit
    ]
    odd = [lane + unit for lane in even]
    return builder.fadd(*(_shuffle(builder, first, second, lanes) for lanes in (even, odd)))


def _sum_each(builder: Any, vectors: list[Any]) -> Any:
    """Return a vector whose lane i holds the sum of ``vectors[i % len(vectors)]``."""
    # The first levels have the most shuffles, and those within four lanes are the cheapest.
    for unit, span in [(1, 4)] * 2 + [(4, LANES)] * (LANES // 8):
        pairs = zip(vectors[::2], vectors[1::2] or vectors, strict=True)
        vectors = [_fold(builder, first, second, unit, span) for first, second in pairs]
    return vectors[0]


class _ShortRange(types.SimpleIteratorType):
    """Numba's type for a `short_range`."""


_SHORT_RANGE = _ShortRange("short_range", types.intp)


@register_model(_ShortRange)
class _ShortRangeModel(models.StructModel):
    def __init__(self, manager: Any, kind: _ShortRange) -> None:
        members = [("next", types.EphemeralPointer(types.intp)), ("stop", types.intp)]
        super().__init__(manager, kind, [*members, ("step", types.intp)])


@intrinsic
def short_range(typing: Any, start: Any, stop: Any, step: Any) -> Any:
    """``iter(range(start, stop, step))`` for a positive step, in a loop that is not unrolled.

    A loop over a row's few vectors ends before LLVM's unrolling has paid for its set-up.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = cgutils.alloca_once_value(builder, arguments[0])
        return cgutils.pack_struct(builder, [first, *arguments[1:]])

    return _SHORT_RANGE(types.intp, types.intp, types.intp), build


@lower_builtin("iternext", _ShortRange)
@imputils.iternext_impl(imputils.RefType.UNTRACKED)
def _advance(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    place, stop, step = cgutils.unpack_tuple(builder, arguments[0])
    value = builder.load(place)
    builder.store(builder.add(value, step), place)
    result.set_valid(builder.icmp_signed("<", value, stop))
    result.yield_(value)
    # LLVM neither unrolls nor vectorises a loop that holds assembly, even if that is empty.
    builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)


@intrinsic
def load(typing: Any, array: Any, position: Any) -> Any:
    """``array.flat[position : position + LANES]``"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments), align=4)

    return VECTOR(array, types.intp), build


@intrinsic
def store(typing: Any, array: Any, position: Any, vector: Any) -> Any:
    """``array.flat[position : position + LANES] = vector``"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        place = _address(context, builder, array, arguments[0], arguments[1], vector)
        builder.store(arguments[2], place, align=4)

    return types.void(array, types.intp, vector), build


@intrinsic
def gather(typing: Any, array: Any, positions: Any, position: Any) -> Any:
    """``array[positions[position : position + LANES]]``, for positions in int32."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, places = (
            context.make_array(kind)(context, builder, argument).data
            for kind, argument in zip((array, positions), arguments, strict=False)
        )
        first, vector = builder.gep(places, [arguments[2]]), ir.Constant(_FLOATS, None)
        for number in map(_INT, range(LANES)):
            place = builder.load(builder.gep(first, [number]))
            value = builder.load(builder.gep(values, [place]))
            vector = builder.insert_element(vector, value, number)
        return vector

    return VECTOR(array, positions, types.intp), build


@intrinsic
def eight(typing: Any, array: Any, position: Any) -> Any:
    """``tuple(array.flat[position : position + 8])``"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        first = builder.gep(data, [arguments[1]])
        values = [builder.load(builder.gep(first, [_INT(k)])) for k in range(8)]
        return context.make_tuple(builder, signature.return_type, values)

    return types.UniTuple(array.dtype, 8)(array, types.intp), build


@intrinsic
def fill(typing: Any, value: Any) -> Any:
    """``np.full(LANES, value)``"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(ir.Constant(_FLOATS, None), arguments[0], _INT(0))
        return _shuffle(builder, first, first, [0] * LANES)

    return VECTOR(types.float32), build


@intrinsic
def lane(typing: Any, vector: Any, number: Any) -> Any:
    """``vector[number]``"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_element(*arguments)

    return types.float32(VECTOR, types.int32), build


@intrinsic
def sums(typing: Any, vectors: Any) -> Any:
    """``[v.sum() for v in vectors]`` in the first lanes, for a tuple of 1, 2, 4 or 8 vectors."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _sum_each(builder, cgutils.unpack_tuple(builder, arguments[0]))

    return VECTOR(vectors), build


@intrinsic
def cumulative(typing: Any, vector: Any) -> Any:
    """``np.cumsum(vector)``"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        running, zeros, step = arguments[0], ir.Constant(_FLOATS, None), 1
        while step < LANES:
            # The second half of each run of 2 * step lanes gets the sum of the first half.
            before = [(i & -step) - 1 if i & step else LANES for i in range(LANES)]
            running = builder.fadd(running, _shuffle(builder, running, zeros, before))
            step *= 2
        return running

    return VECTOR(VECTOR), build


@intrinsic
def count_above(typing: Any, vector: Any, limit: Any) -> Any:
    """``np.count_nonzero(vector > limit)``"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *arguments), ir.IntType(LANES))
        return builder.zext(builder.ctpop(bits), _INT)

    return types.int32(VECTOR, VECTOR), build


@intrinsic
def where_above(typing: Any, vector: Any, limit: Any, value: Any) -> Any:
    """``np.where(vector > limit, value, 0)``"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        above = builder.fcmp_ordered(">", *arguments[:2])
        return builder.select(above, arguments[2], ir.Constant(arguments[2].type, None))

    return vector(vector, vector, vector), build


@intrinsic
def _split_power(typing: Any, vector: Any) -> Any:
    """Like ``np.frexp``: m and e with ``vector = m * 2 ** e``, but ``sqrt(1/2) <= m < sqrt(2)``."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integers = ir.VectorType(_INT, LANES)
        lowest, shift = (ir.Constant(integers, [n] * LANES) for n in (_ROOT_HALF_BITS, 23))
        bits = builder.bitcast(arguments[0], integers)
        power = builder.ashr(builder.sub(bits, lowest), shift)
        rest = builder.bitcast(builder.sub(bits, builder.shl(power, shift)), _FLOATS)
        parts = [rest, builder.sitofp(power, _FLOATS)]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(VECTOR, 2)(VECTOR), build


@helper
def log(vector: Any) -> Any:
    """``np.log`` of positive, normal numbers, by the series of ``2 artanh((m - 1) / (m + 1))``."""
    rest, power = _split_power(vector)
    s = (rest - fill(1.0)) / (rest + fill(1.0))
    z = s * s
    series = (((fill(2 / 9) * z + fill(2 / 7)) * z + fill(2 / 5)) * z + fill(2 / 3)) * z + fill(2.0)
    return s * series + power * fill(_LOG_TWO)


def _equal(context: Any, builder: Any, kind: Any, arguments: Any) -> Any:
    """Compare ``array[position : position + LANES]``, in int32, with a number."""
    integers = ir.VectorType(_INT, LANES)
    place = builder.bitcast(_address(context, builder, kind, *arguments[:2]), integers.as_pointer())
    first = builder.insert_element(ir.Constant(integers, None), arguments[2], _INT(0))
    wanted = _shuffle(builder, first, first, [0] * LANES)
    return builder.icmp_signed("==", builder.load(place, align=4), wanted)


@intrinsic
def where_equal(typing: Any, array: Any, position: Any, number: Any, value: Any) -> Any:
    """``np.where(array[position : position + LANES] == number, value, 0)``"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        equal = _equal(context, builder, array, arguments)
        return builder.select(equal, arguments[3], ir.Constant(_FLOATS, None))

    return VECTOR(array, types.intp, types.int32, VECTOR), build


@intrinsic
def first_equal(typing: Any, array: Any, position: Any, number: Any) -> Any:
    """The first lane in which ``array[position : position + LANES] == number``, or LANES."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(_equal(context, builder, array, arguments), ir.IntType(LANES))
        return builder.zext(builder.cttz(bits, ir.IntType(1)(0)), _INT)

    return types.int32(array, types.intp, types.int32), build


def _define(symbol: Callable[[Any, Any], Any], instruction: str) -> None:
    """Overload an arithmetic operator for vectors and tiles with one LLVM instruction."""

    @type_callable(symbol)
    def result_type(context: Any) -> Any:
        return lambda first, second: first if first == second and isinstance(first, Lanes) else None

    @lower_builtin(symbol, Lanes, Lanes)
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=("contract",))


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


def _split(builder: Any, tile: Any) -> list[Any]:
    runs = (list(range(first, first + LANES)) for first in range(0, TILE_SIZE, LANES))
    return [_shuffle(builder, tile, tile, run) for run in runs]


def _join(builder: Any, vectors: list[Any]) -> Any:
    while len(vectors) > 1:
        both = list(range(2 * vectors[0].type.count))
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [_shuffle(builder, first, second, both) for first, second in pairs]
    return vectors[0]


def _transpose(builder: Any, vectors: list[Any]) -> list[Any]:
    """Emit a transpose, by swapping the off-diagonal quarters of ever smaller squares."""
    step = LANES // 2
    while step:
        low = [i if i & step == 0 else LANES + i - step for i in range(LANES)]
        high = [lane + step for lane in low]
        vectors = [
            _shuffle(builder, vectors[k & ~step], vectors[k | step], high if k & step else low)
            for k in range(LANES)
        ]
        step //= 2
    return vectors


def _row_addresses(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """Emit pointers to ``array.flat[starts[first + k] + offset]``, for k in ``range(LANES)``."""
    array, starts, first, offset = arguments[:4]
    data = context.make_array(signature.args[1])(context, builder, starts).data
    places = (builder.gep(data, [builder.add(first, first.type(k))]) for k in range(LANES))
    positions = (builder.add(builder.load(place), offset) for place in places)
    return [_address(context, builder, signature.args[0], array, at) for at in positions]


@intrinsic
def load_tile(typing: Any, array: Any, position: Any) -> Any:
    """``array.flat[position : position + TILE_SIZE]``"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = _address(context, builder, array, arguments[0], arguments[1], _TILE)
        return builder.load(place, align=4)

    return _TILE(array, types.intp), build


@intrinsic
def load_transposed(typing: Any, array: Any, starts: Any, first: Any, offset: Any) -> Any:
    """``np.array([array.flat[s + offset :][:LANES] for s in starts[first:][:LANES]]).T``"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        places = _row_addresses(context, builder, signature, arguments)
        return _join(builder, _transpose(builder, [builder.load(at, align=4) for at in places]))

    return _TILE(array, starts, types.intp, types.intp), build


@intrinsic
def store_transposed(
    typing: Any, array: Any, starts: Any, first: Any, offset: Any, tile: Any
) -> Any:
    """The inverse of `load_transposed`: write a tile's columns into ``LANES`` rows of an array."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        places = _row_addresses(context, builder, signature, arguments)
        vectors = _transpose(builder, _split(builder, arguments[4]))
        for vector, place in zip(vectors, places, strict=True):
            builder.store(vector, place, align=4)

    return types.void(array, starts, types.intp, types.intp, _TILE), build


@intrinsic
def broadcast_each(typing: Any, array: Any, position: Any) -> Any:
    """``np.repeat(array.flat[position : position + LANES], LANES)``, as a tile."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        places = (builder.add(arguments[1], arguments[1].type(k)) for k in range(LANES))
        single = (_address(context, builder, array, arguments[0], at, Lanes(1)) for at in places)
        values = [builder.load(at, align=4) for at in single]
        return _join(builder, [_shuffle(builder, value, value, [0] * LANES) for value in values])

    return _TILE(array, types.intp), build


@intrinsic
def broadcast_vector(typing: Any, vector: Any) -> Any:
    """``np.tile(vector, LANES)``, as a tile."""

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
        # Two independent partial sums halve the latency.
        return add(reduce(add, products[::2], arguments[0]), reduce(add, products[1::2]))

    return VECTOR(VECTOR, _TILE, _TILE), build
