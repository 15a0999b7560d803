"""Float32 vectors for numba kernels, which LLVM lowers to the instructions that the CPU has.

A *tile* is a tuple of rows or of vectors. Its length is part of its type, so an operation on a
tile unrolls completely and the tile stays in registers. Where operands differ in kind, a number
is repeated across the lanes and a vector across the tile.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from skemb._native.jit import FORCED_LANES, inlined
from skemb._parameters import Options

Vector = Any  # exists only inside kernels
Tile = Any


def _lanes() -> int:
    if FORCED_LANES is not None:
        return Options("SKEMB_SIMD_LANES", {"8": 8, "16": 16})[FORCED_LANES]
    features = config.CPU_FEATURES
    if features is None:
        features = binding.get_host_cpu_features().flatten()
    return 16 if "+avx512f" in features else 8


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


def _is_tile(kind: Any) -> bool:
    return isinstance(kind, types.UniTuple)


def _item_type(kind: Any) -> Any:
    return kind.dtype if _is_tile(kind) else kind


def _shaped_like(kinds: Sequence[Any], item: Any) -> Any:
    sizes = [len(kind) for kind in kinds if _is_tile(kind)]
    return types.UniTuple(item, sizes[0]) if sizes else item


def _unrolled(emit: Callable[..., Any]) -> Callable[..., Any]:
    """A code generator that calls `emit` once for each item of its tile arguments."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds = [_item_type(kind) for kind in signature.args]
        size = max(len(kind) if _is_tile(kind) else 1 for kind in signature.args)
        columns = [
            cgutils.unpack_tuple(builder, value) if _is_tile(kind) else [value] * size
            for kind, value in zip(signature.args, values, strict=True)
        ]
        results = [emit(context, builder, kinds, items) for items in zip(*columns, strict=True)]
        if _is_tile(signature.return_type):
            return context.make_tuple(builder, signature.return_type, results)
        return results[0]

    return generate


def _shuffle(builder: Any, first: Any, second: Any, lanes: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(lanes))(list(lanes)))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}")
    return builder.call(function, arguments)


def _address(context: Any, builder: Any, kinds: Any, values: Any, lanes: int) -> Any:
    """A pointer to `lanes` floats at (matrix, row, column), checked when numba checks bounds."""
    matrix = context.make_array(kinds[0])(context, builder, values[0])
    row, column = (context.cast(builder, values[i], kinds[i], types.intp) for i in (1, 2))
    n_rows, width = cgutils.unpack_tuple(builder, matrix.shape)
    if config.BOUNDSCHECK and lanes:
        cgutils.do_boundscheck(context, builder, row, n_rows)
        cgutils.do_boundscheck(context, builder, builder.add(column, column.type(lanes - 1)), width)
    pointer = builder.gep(builder.gep(matrix.data, [builder.mul(row, width)]), [column])
    return builder.bitcast(pointer, ir.VectorType(_FLOAT, max(lanes, 1)).as_pointer())


def _is_matrix(kind: Any, *others: Any) -> bool:
    return kind.ndim == 2 and kind.layout == "C" and kind.dtype in (types.float32, *others)


def _loader(lanes: int) -> Callable[..., Vector]:
    @intrinsic
    def load_lanes(_: Any, matrix: Any, row: Any, column: Any) -> Any:
        def emit(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
            pointer = _address(context, builder, kinds, values, lanes)
            floats, small = ir.VectorType(_FLOAT, lanes), ir.VectorType(ir.IntType(8), lanes)
            if matrix.dtype == types.float32:
                return builder.load(pointer, align=4, typ=floats)
            pointer = builder.bitcast(pointer, small.as_pointer())
            return builder.uitofp(builder.load(pointer, align=1, typ=small), floats)

        signature = _shaped_like([row, column], _VectorType(lanes))(matrix, row, column)
        return (signature, _unrolled(emit)) if _is_matrix(matrix, types.uint8) else None

    return load_lanes


load = _loader(LANES)  # load(matrix, row, column), where either of the two may be a tile
load_scores = _loader(SCORE_LANES)
load_score_pair = _loader(2 * SCORE_LANES)


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, kinds: Any, values: Any) -> None:
        builder.store(values[3], _address(context, builder, kinds, values, kinds[3].lanes), align=4)

    signature = types.void(matrix, row, column, vector)
    return (signature, _unrolled(emit)) if _is_matrix(matrix) else None


@intrinsic
def add_to(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    """Add to one row after another, so that a row that stands twice in a tile gets both."""

    def emit(context: Any, builder: Any, kinds: Any, values: Any) -> None:
        pointer = _address(context, builder, kinds, values, kinds[3].lanes)
        before = builder.load(pointer, align=4, typ=values[3].type)
        builder.store(builder.fadd(before, values[3], flags=("contract",)), pointer, align=4)

    signature = types.void(matrix, row, column, vector)
    return (signature, _unrolled(emit)) if _is_matrix(matrix) else None


def _prefetcher(will_write: bool) -> Callable[..., None]:
    @intrinsic
    def start_fetching(_: Any, matrix: Any, row: Any, column: Any) -> Any:
        def emit(context: Any, builder: Any, kinds: Any, values: Any) -> None:
            pointer = builder.bitcast(
                _address(context, builder, kinds, values, 0), cgutils.voidptr_t
            )
            _call(
                builder,
                "prefetch.p0",
                ir.VoidType(),
                pointer,
                _INT(int(will_write)),
                _INT(3),
                _INT(1),
            )

        return types.void(matrix, row, column), _unrolled(emit)

    return start_fetching


prefetch = _prefetcher(will_write=True)  # prefetch(matrix, row, column); any address is safe
prefetch_to_read = _prefetcher(will_write=False)


@intrinsic
def tile_at(_: Any, matrix: Any, row: Any, column: Any, like: Any) -> Any:
    """As many numbers from (row, column) on as the tile `like` has items."""
    result = types.UniTuple(matrix.dtype, len(like))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        item = context.get_data_type(matrix.dtype)
        start = _address(context, builder, signature.args, values, len(like))
        start = builder.bitcast(start, item.as_pointer())
        items = [builder.load(builder.gep(start, [_INT(i)]), typ=item) for i in range(len(like))]
        return context.make_tuple(builder, result, items)

    return result(matrix, row, column, like), generate


@intrinsic
def differs(_: Any, matrix: Any, row: Any, column: Any, number: Any) -> Any:
    """For SCORE_LANES int32 from (row, column) on: 0.0 where one is `number`, and else 1.0."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        integers = ir.VectorType(_INT, SCORE_LANES)
        start = _address(context, builder, signature.args, values, SCORE_LANES)
        row = builder.load(builder.bitcast(start, integers.as_pointer()), align=4, typ=integers)
        one = builder.insert_element(integers(None), values[3], _INT(0))
        flags = builder.icmp_signed("!=", row, _shuffle(builder, one, one, [0] * SCORE_LANES))
        return builder.uitofp(flags, ir.VectorType(_FLOAT, SCORE_LANES))

    return _VectorType(SCORE_LANES)(matrix, row, column, types.int32), generate


@intrinsic
def zeros(_: Any, like: Any) -> Any:
    """A zero vector, or one for each item of a tile."""
    return _shaped_like([like], _VectorType(LANES))(like), _unrolled(
        lambda *_: ir.VectorType(_FLOAT, LANES)(None)
    )


def _spread(context: Any, builder: Any, kind: Any, value: Any, lanes: int) -> Any:
    if isinstance(kind, _VectorType):
        return value
    number = context.cast(builder, value, kind, types.float32)
    if not lanes:
        return number
    vector = builder.insert_element(ir.VectorType(_FLOAT, lanes)(None), number, _INT(0))
    return _shuffle(builder, vector, vector, [0] * lanes)


def _lanewise(emit: Callable[..., Any], *kinds: Any) -> Any:
    """The signature and code generator of an operation on each lane, or on numbers alone."""
    vectors = (kind for kind in map(_item_type, kinds) if isinstance(kind, _VectorType))
    vector = next(vectors, types.float32)
    lanes = getattr(vector, "lanes", 0)

    def spread_and_emit(context: Any, builder: Any, items: Any, values: Any) -> Any:
        pairs = zip(items, values, strict=True)
        return emit(builder, *(_spread(context, builder, *pair, lanes) for pair in pairs))

    return _shaped_like(kinds, vector)(*kinds), _unrolled(spread_and_emit)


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
    return _call(builder, f"fmuladd.{lanes}f32", left.type, left, right, addend)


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
def join(_: Any, first: Any, second: Any) -> Any:
    """The lanes of one vector, then of another."""
    return _VectorType(2 * first.lanes)(first, second), (
        lambda context, builder, signature, values: _shuffle(
            builder, values[0], values[1], range(2 * first.lanes)
        )
    )


@intrinsic
def lane_sums(_: Any, first: Any, second: Any) -> Any:
    """One vector with the total of each vector of two tiles, each padded to SCORE_LANES."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def fold(left: Any, right: Any) -> Any:
            even, odd = (_shuffle(builder, left, right, range(i, 2 * LANES, 2)) for i in (0, 1))
            return builder.fadd(even, odd)

        padding = [ir.VectorType(_FLOAT, LANES)(None)] * (SCORE_LANES - len(first))
        vectors = [
            item for tile in values for item in cgutils.unpack_tuple(builder, tile) + padding
        ]
        while len(vectors) * LANES > 2 * SCORE_LANES:
            vectors = [fold(*vectors[i : i + 2]) for i in range(0, len(vectors), 2)]
        return _shuffle(builder, vectors[0], vectors[-1], range(2 * SCORE_LANES))

    return _VectorType(2 * SCORE_LANES)(first, second), generate


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of a vector's lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = _call(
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
