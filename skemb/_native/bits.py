"""Bit-level idioms, and instructions that numba does not offer."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic

from skemb._native.jit import inlined


@inlined
def zero_unless(condition: bool, value: int) -> np.int64:
    """`value if condition else 0`, by a mask, for a condition that no branch predictor learns."""
    return value & -np.int64(condition)


@inlined
def without_lowest_bit(bits: np.uint64) -> np.uint64:
    return bits & (bits - np.uint64(1))


def _word_at(context: Any, builder: Any, kinds: Any, values: Any, word: Any) -> Any:
    array = context.make_array(kinds[0])(context, builder, values[0])
    start = context.cast(builder, values[1], kinds[1], types.intp)
    if config.BOUNDSCHECK:
        last = builder.add(start, start.type(word.width // 8 - 1))
        cgutils.do_boundscheck(context, builder, last, array.nitems)
    return builder.bitcast(builder.gep(array.data, [start]), word.as_pointer())


@intrinsic
def eight_bytes(_: Any, data: Any, position: Any) -> Any:
    """data[position : position + 8] as one little-endian integer."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = _word_at(context, builder, signature.args, values, ir.IntType(64))
        return builder.load(pointer, align=1, typ=ir.IntType(64))

    return types.uint64(data, position), generate


@intrinsic
def trailing_zeros(_: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(0))

    return types.int64(types.uint64), generate


@intrinsic
def put_four_bytes(_: Any, data: Any, position: Any, bits: Any) -> Any:
    """Write the low half of an integer to data[position : position + 4], lowest byte first."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = _word_at(context, builder, signature.args, values, ir.IntType(32))
        builder.store(builder.trunc(values[2], ir.IntType(32)), pointer, align=1)

    return types.void(data, position, types.int64), generate
