"""Bit-level instructions that numba does not offer."""

from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def eight_bytes(_: Any, data: Any, position: Any) -> Any:
    """data[position : position + 8] as one little-endian integer."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(data)(context, builder, values[0])
        start = context.cast(builder, values[1], position, types.intp)
        if config.BOUNDSCHECK:
            cgutils.do_boundscheck(
                context, builder, builder.add(start, start.type(7)), array.nitems
            )
        word = ir.IntType(64)
        pointer = builder.bitcast(builder.gep(array.data, [start]), word.as_pointer())
        return builder.load(pointer, align=1, typ=word)

    return types.uint64(data, position), generate


@intrinsic
def trailing_zeros(_: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(0))

    return types.int64(types.uint64), generate
