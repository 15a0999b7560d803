"""What the modules of SIMD intrinsics share to write their LLVM instructions."""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

_INT = ir.IntType(32)


def cpu_has(feature: str) -> bool:
    """Whether numba compiles for a CPU with a feature, as LLVM names it."""
    features = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    return f"+{feature}" in features.split(",")


def _is_tile(kind: Any) -> bool:
    return isinstance(kind, types.UniTuple)


def item_type(kind: Any) -> Any:
    return kind.dtype if _is_tile(kind) else kind


def shaped_like(kinds: Sequence[Any], item: Any) -> Any:
    sizes = [len(kind) for kind in kinds if _is_tile(kind)]
    return types.UniTuple(item, sizes[0]) if sizes else item


def unrolled(emit: Callable[..., Any]) -> Callable[..., Any]:
    """A code generator that calls `emit` once for each item of its tile arguments."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds = [item_type(kind) for kind in signature.args]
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


def shuffle(builder: Any, first: Any, second: Any, lanes: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(lanes))(list(lanes)))


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}")
    return builder.call(function, arguments)


def address(context: Any, builder: Any, kinds: Any, values: Any, lanes: int) -> Any:
    """A pointer to `lanes` items at (matrix, row, column), checked when numba checks bounds."""
    matrix = context.make_array(kinds[0])(context, builder, values[0])
    row, column = (context.cast(builder, values[i], kinds[i], types.intp) for i in (1, 2))
    n_rows, width = cgutils.unpack_tuple(builder, matrix.shape)
    if config.BOUNDSCHECK and lanes:
        cgutils.do_boundscheck(context, builder, row, n_rows)
        cgutils.do_boundscheck(context, builder, builder.add(column, column.type(lanes - 1)), width)
    item = context.get_data_type(kinds[0].dtype)
    pointer = builder.gep(builder.gep(matrix.data, [builder.mul(row, width)]), [column])
    return builder.bitcast(pointer, ir.VectorType(item, max(lanes, 1)).as_pointer())


def repeated(builder: Any, number: Any, lanes: int) -> Any:
    vector = builder.insert_element(ir.VectorType(number.type, lanes)(None), number, _INT(0))
    return shuffle(builder, vector, vector, [0] * lanes)


@intrinsic
def do_not_unroll(_: Any) -> Any:
    """For a loop that needs all of AVX2's 16 registers. Unrolled, it would keep its sums in memory.

    This is no instruction at all, but LLVM may not put a `convergent` one under a new branch.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        if not cpu_has("avx512f"):
            nothing = ir.InlineAsm(ir.FunctionType(ir.VoidType(), []), "", "", side_effect=True)
            builder.call(nothing, [], attrs=("convergent", "nounwind"))

    return types.void(), generate
