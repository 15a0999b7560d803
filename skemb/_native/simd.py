"""Float32 vectors for numba kernels, which LLVM lowers to the instructions that the CPU has.

A *tile* is a tuple of rows or of vectors. Its length is part of its type, so an operation on a
tile unrolls completely and the tile stays in registers. Where operands differ in kind, a number
is repeated across the lanes and a vector across the tile.
"""

import operator
from collections.abc import Callable
from functools import partial, reduce
from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from skemb._native.codegen import (
    address,
    call_llvm,
    cpu_has,
    item_type,
    repeated,
    shaped_like,
    shuffle,
    unrolled,
)
from skemb._native.jit import FORCED_LANES, inlined
from skemb._parameters import Options

Vector = Any  # exists only inside kernels
Tile = Any


def _lanes() -> int:
    if FORCED_LANES is not None:
        return Options("SKEMB_SIMD_LANES", {"8": 8, "16": 16})[FORCED_LANES]
    return 16 if cpu_has("avx512f") else 8


LANES = _lanes()
LINE = 16  # floats in a cache line
SCORE_LANES = 8  # a tile's dot products fill this many lanes
MAX_TILE = 8 if LANES == 16 else 6  # two tiles and three more vectors must fit the registers

_FLOAT = ir.FloatType()
_INT = ir.IntType(32)


@inlined
def eight_vectors(first: int, last: int) -> Tile:
    """Columns of vectors that overlap at the end of a row, so that it needs no padding."""
    return (
        min(first, last),
        min(first + LANES, last),
        min(first + 2 * LANES, last),
        min(first + 3 * LANES, last),
        min(first + 4 * LANES, last),
        min(first + 5 * LANES, last),
        min(first + 6 * LANES, last),
        min(first + 7 * LANES, last),
    )


class _VectorType(types.Type):
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(f"float32x{lanes}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        super().__init__(manager, kind, ir.VectorType(_FLOAT, kind.lanes))


def _is_matrix(kind: Any, *others: Any) -> bool:
    return kind.ndim == 2 and kind.layout == "C" and kind.dtype in (types.float32, *others)


def _loader(lanes: int) -> Callable[..., Vector]:
    @intrinsic
    def load_lanes(_: Any, matrix: Any, row: Any, column: Any) -> Any:
        def emit(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
            pointer = address(context, builder, kinds, values, lanes)
            floats, small = ir.VectorType(_FLOAT, lanes), ir.VectorType(ir.IntType(8), lanes)
            if matrix.dtype == types.float32:
                return builder.load(pointer, align=4, typ=floats)
            pointer = builder.bitcast(pointer, small.as_pointer())
            return builder.uitofp(builder.load(pointer, align=1, typ=small), floats)

        signature = shaped_like([row, column], _VectorType(lanes))(matrix, row, column)
        return (signature, unrolled(emit)) if _is_matrix(matrix, types.uint8) else None

    return load_lanes


load = _loader(LANES)  # load(matrix, row, column), where either of the two may be a tile
load_scores = _loader(SCORE_LANES)
load_score_pair = _loader(2 * SCORE_LANES)


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, kinds: Any, values: Any) -> None:
        builder.store(values[3], address(context, builder, kinds, values, kinds[3].lanes), align=4)

    signature = types.void(matrix, row, column, vector)
    return (signature, unrolled(emit)) if _is_matrix(matrix) else None


@intrinsic
def add_to(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    """Add to one row after another, so that a row that stands twice in a tile gets both."""

    def emit(context: Any, builder: Any, kinds: Any, values: Any) -> None:
        pointer = address(context, builder, kinds, values, kinds[3].lanes)
        before = builder.load(pointer, align=4, typ=values[3].type)
        builder.store(builder.fadd(before, values[3], flags=("contract",)), pointer, align=4)

    signature = types.void(matrix, row, column, vector)
    return (signature, unrolled(emit)) if _is_matrix(matrix) else None


def _prefetcher(will_write: bool) -> Callable[..., None]:
    @intrinsic
    def start_fetching(_: Any, matrix: Any, row: Any, column: Any) -> Any:
        def emit(context: Any, builder: Any, kinds: Any, values: Any) -> None:
            pointer = builder.bitcast(
                address(context, builder, kinds, values, 0), cgutils.voidptr_t
            )
            call_llvm(
                builder,
                "prefetch.p0",
                ir.VoidType(),
                pointer,
                _INT(int(will_write)),
                _INT(3),
                _INT(1),
            )

        return types.void(matrix, row, column), unrolled(emit)

    return start_fetching


prefetch = _prefetcher(will_write=True)  # prefetch(matrix, row, column); any address is safe
prefetch_to_read = _prefetcher(will_write=False)


@intrinsic
def tile_at(_: Any, matrix: Any, row: Any, column: Any, like: Any) -> Any:
    """As many numbers from (row, column) on as the tile `like` has items."""
    result = types.UniTuple(matrix.dtype, len(like))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        item = context.get_data_type(matrix.dtype)
        start = address(context, builder, signature.args, values, len(like))
        start = builder.bitcast(start, item.as_pointer())
        items = [builder.load(builder.gep(start, [_INT(i)]), typ=item) for i in range(len(like))]
        return context.make_tuple(builder, result, items)

    return result(matrix, row, column, like), generate


@intrinsic
def differs(_: Any, matrix: Any, row: Any, column: Any, number: Any) -> Any:
    """For SCORE_LANES int32 from (row, column) on: 0.0 where one is `number`, and else 1.0."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        integers = ir.VectorType(_INT, SCORE_LANES)
        start = address(context, builder, signature.args, values, SCORE_LANES)
        row = builder.load(builder.bitcast(start, integers.as_pointer()), align=4, typ=integers)
        flags = builder.icmp_signed("!=", row, repeated(builder, values[3], SCORE_LANES))
        return builder.uitofp(flags, ir.VectorType(_FLOAT, SCORE_LANES))

    return _VectorType(SCORE_LANES)(matrix, row, column, types.int32), generate


@intrinsic
def zeros(_: Any, like: Any) -> Any:
    """A zero vector, or one for each item of a tile."""
    return shaped_like([like], _VectorType(LANES))(like), unrolled(
        lambda *_: ir.VectorType(_FLOAT, LANES)(None)
    )


def _spread(context: Any, builder: Any, kind: Any, value: Any, lanes: int) -> Any:
    if isinstance(kind, _VectorType):
        return value
    number = context.cast(builder, value, kind, types.float32)
    return repeated(builder, number, lanes) if lanes else number


def _lanewise(emit: Callable[..., Any], *kinds: Any) -> Any:
    """The signature and code generator of an operation on each lane, or on numbers alone."""
    vectors = (kind for kind in map(item_type, kinds) if isinstance(kind, _VectorType))
    vector = next(vectors, types.float32)
    lanes = getattr(vector, "lanes", 0)

    def spread_and_emit(context: Any, builder: Any, items: Any, values: Any) -> Any:
        pairs = zip(items, values, strict=True)
        return emit(builder, *(_spread(context, builder, *pair, lanes) for pair in pairs))

    return shaped_like(kinds, vector)(*kinds), unrolled(spread_and_emit)


def _binary(emit: Callable[..., Any]) -> Callable[..., Vector]:
    return intrinsic(lambda _, left, right: _lanewise(emit, left, right))


def _define_operator(operation: Any, instruction: str) -> None:
    apply = _binary(
        lambda builder, *pair: getattr(builder, instruction)(*pair, flags=("contract",))
    )

    @overload(operation, jit_options={"forceinline": True})
    def on_vectors(left, right):  # type: ignore[no-untyped-def]  # numba compares signatures
        if isinstance(left, _VectorType) or isinstance(right, _VectorType):
            return lambda left, right: apply(left, right)
        return None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


add = _binary(lambda builder, a, b: builder.fadd(a, b))  # + on two tiles would join them
# With a flag of its own, numba adds none that would let it become a product with an estimate.
divide = _binary(lambda builder, a, b: builder.fdiv(a, b, flags=("nsz",)))
minimum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
maximum = _binary(_larger)


def _fused(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    lanes = f"v{left.type.count}" if isinstance(left.type, ir.VectorType) else ""
    return call_llvm(builder, f"fmuladd.{lanes}f32", left.type, left, right, addend)


@intrinsic
def select_at_least(_: Any, values: Any, limit: Any, instead: Any) -> Any:
    """`instead` where a value reaches `limit`, and else the value."""

    def emit(builder: Any, value: Any, least: Any, other: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">=", value, least), other, value)

    return _lanewise(emit, values, limit, instead)


@intrinsic
def fma(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """left * right + addend."""
    return _lanewise(_fused, left, right, addend)


@intrinsic
def weighted_sum(_: Any, weights: Any, vectors: Any, start: Any) -> Any:
    """start + sum(weight * vector) over two tiles."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = [values[2], values[2].type(-0.0)]  # two chains halve the latency
        pairs = zip(*(cgutils.unpack_tuple(builder, tile) for tile in values[:2]), strict=True)
        for i, (weight, vector) in enumerate(pairs):
            spread = _spread(context, builder, weights.dtype, weight, start.lanes)
            sums[i % 2] = _fused(builder, spread, vector, sums[i % 2])
        return builder.fadd(*sums)

    return start(weights, vectors, start), generate


@intrinsic
def add_products(_: Any, vectors: Any, matrix: Any, rows: Any, column: Any, sums: Any) -> Any:
    """Each of two vectors times its tile of `rows`, added to its tile of `sums`.

    The two take turns, so that a row that stands in both tiles is in a register only briefly.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def items(tile: Any) -> list[Any]:
            return cgutils.unpack_tuple(builder, tile)

        factors, kinds = items(values[0]), (matrix, rows[0].dtype, column)
        own_rows, totals = ([*map(items, items(values[i]))] for i in (2, 4))
        for i, side in product(range(len(rows[0])), range(2)):
            place = values[1], own_rows[side][i], values[3]
            pointer = address(context, builder, kinds, place, LANES)
            row = builder.load(pointer, align=4, typ=factors[side].type)
            totals[side][i] = _fused(builder, factors[side], row, totals[side][i])
        tiles = [context.make_tuple(builder, sums[0], own) for own in totals]
        return context.make_tuple(builder, sums, tiles)

    return sums(vectors, matrix, rows, column, sums), generate


@intrinsic
def join(_: Any, first: Any, second: Any) -> Any:
    """The lanes of one vector, then of another."""
    return _VectorType(2 * first.lanes)(first, second), (
        lambda context, builder, signature, values: shuffle(
            builder, values[0], values[1], range(2 * first.lanes)
        )
    )


@intrinsic
def lane_sums(_: Any, first: Any, second: Any) -> Any:
    """One vector with the total of each vector of two tiles, each padded to SCORE_LANES."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def fold(left: Any, right: Any) -> Any:
            even, odd = (shuffle(builder, left, right, range(i, 2 * LANES, 2)) for i in (0, 1))
            return builder.fadd(even, odd)

        padding = [ir.VectorType(_FLOAT, LANES)(None)] * (SCORE_LANES - len(first))
        vectors = [
            item for tile in values for item in cgutils.unpack_tuple(builder, tile) + padding
        ]
        while len(vectors) * LANES > 2 * SCORE_LANES:
            vectors = [fold(*vectors[i : i + 2]) for i in range(0, len(vectors), 2)]
        return shuffle(builder, vectors[0], vectors[-1], range(2 * SCORE_LANES))

    return _VectorType(2 * SCORE_LANES)(first, second), generate


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of a vector's lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = call_llvm(
            builder, f"vector.reduce.fadd.v{vector.lanes}f32", _FLOAT, _FLOAT(-0.0), values[0]
        )
        result.fastmath.add("reassoc")
        return result

    return types.float32(vector), generate


@intrinsic
def lane_maxima(_: Any, vectors: Any) -> Any:
    """One vector with the largest value of each lane of a tile."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return reduce(partial(_larger, builder), cgutils.unpack_tuple(builder, values[0]))

    return vectors.dtype(vectors), generate


@intrinsic
def any_above(_: Any, vector: Any, limit: Any) -> Any:
    """Whether any lane of a vector exceeds a number."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        flags = builder.fcmp_ordered(
            ">", values[0], _spread(context, builder, limit, values[1], LANES)
        )
        bits = builder.bitcast(flags, ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(vector, limit), generate


def _split_float(builder: Any, vector: Any, exponent: bool) -> Any:
    integers = ir.VectorType(_INT, vector.type.count)
    bits = builder.bitcast(vector, integers)
    if exponent:
        return builder.sitofp(
            builder.sub(builder.lshr(bits, integers(23)), integers(127)), vector.type
        )
    fraction = builder.or_(builder.and_(bits, integers(0x7FFFFF)), integers(0x3F800000))
    return builder.bitcast(fraction, vector.type)


# A positive float is significand * 2**exponent, with the significand in [1, 2).
exponent = intrinsic(lambda _, x: _lanewise(lambda builder, v: _split_float(builder, v, True), x))
significand = intrinsic(
    lambda _, x: _lanewise(lambda builder, v: _split_float(builder, v, False), x)
)
