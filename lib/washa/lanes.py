"""A row of float32 values that numba keeps in vector registers. No algorithm is here: only speed.

Numba vectorises an innermost loop, but sends each partial sum to memory and back. With lanes a kernel holds its sums in
registers, as BLAS does, and LLVM maps them to whatever vectors the processor has. ``+``, ``-`` and ``*`` work on lanes,
and on lanes and a number. All of this works only inside ``njit`` functions, and nothing checks bounds.

Numba's cache does not notice a change to this file: after one, delete the ``.nbi`` files under ``__pycache__``.
"""

# mypy: allow-untyped-defs

import math
import operator
from typing import Any

from llvmlite import ir
from numba import config, extending, njit, types
from numba.core.codegen import get_host_cpu_features
from numba.extending import models, overload, register_model

intrinsic: Any = extending.intrinsic  # its own type counts the typing context among the arguments

# The features that numba compiles for. They are part of its cache's key, so a kernel never meets the other width.
_CHOSEN = config.CPU_FEATURES  # type: ignore[attr-defined]
_FEATURES = get_host_cpu_features() if _CHOSEN is None else _CHOSEN
_SIZE = 16 if "+avx512f" in _FEATURES else 8  # values in a register
_PARTS = 3  # so that four sums and their inputs just fill the sixteen registers of AVX2
LANES = _SIZE * _PARTS
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), _SIZE), ir.VectorType(ir.IntType(32), _SIZE)
_ROW = ir.ArrayType(_FLOATS, _PARTS)
_FUSED = ["contract"]  # a product and a sum may become one instruction
# The polynomials with the least worst error, highest power first.
_EXP2 = (0.0550092, 0.2422110, 0.6932829, 1.0)  # 2 ** x from -0.5 to 0.5
_LOG1P = (-0.0183798, 0.0856991, -0.1939098, 0.3177248, -0.4978912, 0.9999027, 0.0)  # log(1 + x) from 0 to 1


class _Lanes(types.Type):
    pass


_TYPE = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _ROW))


def _split(context, builder, value, kind):
    """Return the vectors of some lanes, or of a number repeated in every lane."""
    if kind == _TYPE:
        return [builder.extract_value(value, part) for part in range(_PARTS)]
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(ir.Undefined), number, _INTS.element(0))
    return [builder.shuffle_vector(first, first, _INTS(None))] * _PARTS


def _join(builder, vectors):
    row = _ROW(ir.Undefined)
    for part, vector in enumerate(vectors):
        row = builder.insert_value(row, vector, part)
    return row


def _lanewise(emit, *kinds):
    """Return an intrinsic's signature and code, from ``emit(builder, *vectors)``."""

    def lower(context, builder, _, values):
        operands = [_split(context, builder, *pair) for pair in zip(values, kinds, strict=True)]
        return _join(builder, [emit(builder, *vectors) for vectors in zip(*operands, strict=True)])

    return _TYPE(*kinds), lower


def _define(symbol, instruction):
    @intrinsic
    def apply(_, left, right):
        return _lanewise(lambda builder, a, b: instruction(builder, a, b, flags=_FUSED), left, right)

    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if _TYPE in (a, b) else None)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.iadd, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)


@intrinsic
def full(_, number):
    """Return a number in every lane."""
    return _lanewise(lambda _, vector: vector, number)


@intrinsic
def maximum(_, left, right):
    """Return the larger of the two in each lane."""
    return _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b), left, right)


def _polynomial(builder, coefficients, x):
    total = _FLOATS(coefficients[0])
    for coefficient in coefficients[1:]:
        total = builder.fadd(builder.fmul(total, x, flags=_FUSED), _FLOATS(coefficient), flags=_FUSED)
    return total


@intrinsic
def exp(_, lanes):
    """Return the exponential of lanes between -80 and 80, right to one part in 10,000."""

    def emit(builder, x):
        # Adding this rounds to a whole number n, and leaves in the lowest bits the exponent field of 2 ** n.
        magic = _FLOATS(1.5 * 2**23 + 127)
        x = builder.fmul(x, _FLOATS(1 / math.log(2)), flags=_FUSED)
        rounded = builder.fadd(x, magic, flags=_FUSED)
        rest = builder.fsub(x, builder.fsub(rounded, magic), flags=_FUSED)
        whole = builder.bitcast(builder.shl(builder.bitcast(rounded, _INTS), _INTS(23)), _FLOATS)
        return builder.fmul(_polynomial(builder, _EXP2, rest), whole, flags=_FUSED)

    return _lanewise(emit, lanes)


@intrinsic
def log(_, lanes):
    """Return the logarithm of positive lanes, right to 1e-5."""

    def emit(builder, x):
        bits = builder.bitcast(x, _INTS)
        exponent = builder.sitofp(builder.sub(builder.lshr(bits, _INTS(23)), _INTS(127)), _FLOATS)
        fraction = builder.fmul(builder.sitofp(builder.and_(bits, _INTS(2**23 - 1)), _FLOATS), _FLOATS(2.0**-23))
        return builder.fadd(builder.fmul(exponent, _FLOATS(math.log(2))), _polynomial(builder, _LOG1P, fraction))

    return _lanewise(emit, lanes)


def _addresses(context, builder, signature, values):
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    first = builder.bitcast(builder.gep(data, [values[1]]), _FLOATS.as_pointer())
    return [builder.gep(first, [_INTS.element(part)]) for part in range(_PARTS)]


def _is_plain(array):
    return array.dtype == types.float32 and array.layout == "C"


@intrinsic
def load(_, array, at):
    """Return ``array.flat[at : at + LANES]``."""

    def lower(context, builder, signature, values):
        return _join(builder, [builder.load(p, align=4) for p in _addresses(context, builder, signature, values)])

    return (_TYPE(array, types.intp), lower) if _is_plain(array) else None


@intrinsic
def store(_, array, at, lanes):
    """Set ``array.flat[at : at + LANES]``."""

    def lower(context, builder, signature, values):
        for part, address in enumerate(_addresses(context, builder, signature, values)):
            builder.store(builder.extract_value(values[2], part), address, align=4)

    return (types.none(array, types.intp, _TYPE), lower) if _is_plain(array) else None


@njit(inline="always")
def four_sums(rows, first, array, places, at):
    """Return ``row[0] + Σ row[1 + i] × load(array, at + places[i])`` for four rows from ``first`` on.

    This is the heart of a matrix product. The last row stands in for those past the end.
    """
    last = len(rows) - 1
    second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
    a, b, c, d = full(rows[first, 0]), full(rows[second, 0]), full(rows[third, 0]), full(rows[fourth, 0])
    for i in range(len(places)):
        x = load(array, at + places[i])
        a += rows[first, 1 + i] * x
        b += rows[second, 1 + i] * x
        c += rows[third, 1 + i] * x
        d += rows[fourth, 1 + i] * x
    return a, b, c, d
