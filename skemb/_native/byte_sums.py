"""Dot products of bytes, of which x86 CPUs take two to four times as many in a cycle as of floats.

A *word* is an int32 that holds four bytes. A *span* is a vector of SPAN int32, which fills a few
registers. As in `simd`, an operation on a tile unrolls.
"""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from skemb._native.codegen import (
    address,
    call_llvm,
    cpu_has,
    repeated,
    shaped_like,
    shuffle,
    unrolled,
)
from skemb._native.simd import LANES

_IS_WIDE = LANES == 16
_HAS_VNNI = cpu_has("avx512vnni") or (cpu_has("avxvnni") and not _IS_WIDE)
ARE_QUICK = cpu_has("avx512bw" if _IS_WIDE else "avx2")  # than the products of floats
# Without VNNI, two products are first added in 16 bits, which 2 * 255 * 64 does not overflow.
LARGEST_SIGNED = 127 if _HAS_VNNI else 64
SPAN = 64 if _IS_WIDE else 16
N_SPANS = 6 if _IS_WIDE else 5  # the sums that fit the registers beside their operands

_BYTE, _SHORT, _INT = ir.IntType(8), ir.IntType(16), ir.IntType(32)
_REGISTER, _SPAN = ir.VectorType(_INT, LANES), ir.VectorType(_INT, SPAN)
_BYTES = ir.VectorType(_BYTE, 4 * LANES)


class _SpanType(types.Type):
    def __init__(self) -> None:
        super().__init__(f"int32x{SPAN}")


@register_model(_SpanType)
class _SpanModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _SpanType) -> None:
        super().__init__(manager, kind, _SPAN)


def _by_vnni(builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    name = f"x86.avx512.vpdpbusd.{32 * LANES}"  # later LLVMs convert the operands to bytes
    return call_llvm(builder, name, _REGISTER, sums, unsigned, signed)


def _by_pairs(builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    name = "x86.avx512.{}.512" if _IS_WIDE else "x86.avx2.{}"
    first, second = ("pmaddubs.w", "pmaddw.d") if _IS_WIDE else ("pmadd.ub.sw", "pmadd.wd")
    shorts = ir.VectorType(_SHORT, 2 * LANES)
    operands = (builder.bitcast(words, _BYTES) for words in (unsigned, signed))
    pairs = call_llvm(builder, name.format(first), shorts, *operands)
    return builder.add(sums, call_llvm(builder, name.format(second), _REGISTER, pairs, shorts(1)))


def _portably(builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    wide = ir.VectorType(_INT, 4 * LANES)
    products = builder.mul(
        builder.zext(builder.bitcast(unsigned, _BYTES), wide),
        builder.sext(builder.bitcast(signed, _BYTES), wide),
    )
    quarters = (shuffle(builder, products, products, range(i, 4 * LANES, 4)) for i in range(4))
    return reduce(builder.add, quarters, sums)


_add_products = _portably if not ARE_QUICK else _by_vnni if _HAS_VNNI else _by_pairs


@intrinsic
def item_at(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """matrix[row, column], where either of the two may be a tile."""

    def emit(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
        item = context.get_data_type(matrix.dtype)
        pointer = builder.bitcast(address(context, builder, kinds, values, 1), item.as_pointer())
        return builder.load(pointer, typ=item)

    signature = shaped_like([row, column], matrix.dtype)(matrix, row, column)
    return (signature, unrolled(emit)) if matrix.layout == "C" else None


@intrinsic
def span_of(_: Any, number: Any) -> Any:
    """An int32 in every lane."""
    return shaped_like([number], _SpanType())(number), unrolled(
        lambda context, builder, kinds, values: repeated(builder, values[0], SPAN)
    )


@intrinsic
def add_products(_: Any, matrix: Any, row: Any, column: Any, word: Any, sums: Any) -> Any:
    """Add to each lane the dot product of two words: its own from (row, column) on, and `word`.

    The matrix's bytes are unsigned. Those of `word` lie within ±LARGEST_SIGNED.
    """

    def emit(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
        span = builder.load(address(context, builder, kinds, values, SPAN), align=4, typ=_SPAN)
        signed = repeated(builder, values[3], LANES)
        registers = []
        for start in range(0, SPAN, LANES):
            lanes = range(start, start + LANES)
            before, unsigned = (shuffle(builder, v, v, lanes) for v in (values[4], span))
            registers.append(_add_products(builder, before, unsigned, signed))
        while len(registers) > 1:
            first, second, *rest = registers
            registers = [*rest, shuffle(builder, first, second, range(2 * first.type.count))]
        return registers[0]

    signature = sums(matrix, row, column, word, sums)
    return (signature, unrolled(emit)) if matrix.layout == "C" else None


@intrinsic
def reaching(_: Any, scales: Any, row: Any, column: Any, sums: Any, limit: Any) -> Any:
    """A bit for each lane whose sum, times its float32 from (row, column) on, reaches `limit`."""

    def emit(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
        floats = ir.VectorType(ir.FloatType(), SPAN)
        factors = builder.load(address(context, builder, kinds, values, SPAN), align=4, typ=floats)
        scaled = builder.fmul(builder.sitofp(values[3], floats), factors)
        flags = builder.fcmp_ordered(">=", scaled, repeated(builder, values[4], SPAN))
        return builder.zext(builder.bitcast(flags, ir.IntType(SPAN)), ir.IntType(64))

    signature = shaped_like([sums], types.uint64)(scales, row, column, sums, limit)
    return (signature, unrolled(emit)) if scales.layout == "C" else None
