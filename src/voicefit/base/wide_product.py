"""A few vectors times a matrix, for kernels.

Numba's own product needs SciPy, and a plain loop is three times slower: the compiler keeps its sums in memory.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from voicefit.base.arrays import PANEL

_LANES = 16
TILE_ROWS, TILE_COLUMNS = 8, 48
# Rows, columns and lanes of a tile's part whose sums and factors all fit in registers: AVX-512's; AVX2's and NEON's.
_WIDE_PART, _NARROW_PART = (TILE_ROWS, TILE_COLUMNS, _LANES), (4, 24, 8)


@intrinsic  # type: ignore[untyped-decorator]
def panel_product(_: Any, vector: Any, panel: Any, out: Any) -> Any:
    """out = vector @ panel, for contiguous float32 arrays. The panel and `out` are `PANEL` wide."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values, columns, result = _arrays(context, builder, signature, arguments)
        _multiply(builder, [values.data], values.nitems, columns.data, PANEL, range(0, PANEL, _LANES), result.data)

    return (types.none(vector, panel, out), generate) if _are_plain(vector, panel, out) else None


@intrinsic  # type: ignore[untyped-decorator]
def tile_product(_: Any, matrix: Any, rows: Any, panel: Any, out: Any, first: Any) -> Any:
    """out[r] = matrix[rows[r]] @ panel, for `TILE_ROWS` of r from `first`. Both are `TILE_COLUMNS` wide."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values, numbers, columns, result = _arrays(context, builder, signature, arguments[:-1])
        depth, start = builder.extract_value(values.shape, 1), arguments[-1]
        together, span, lanes = _WIDE_PART if "+avx512f" in context.codegen().magic_tuple()[2] else _NARROW_PART
        for group in range(0, TILE_ROWS, together):
            places = [builder.add(start, start.type(r)) for r in range(group, group + together)]
            chosen = [builder.load(builder.gep(numbers.data, [place])) for place in places]
            vectors = [builder.gep(values.data, [builder.mul(row, depth)]) for row in chosen]
            target = builder.gep(result.data, [builder.mul(places[0], start.type(TILE_COLUMNS))])
            for left in range(0, TILE_COLUMNS, span):
                _multiply(builder, vectors, depth, columns.data, TILE_COLUMNS, range(left, left + span, lanes), target)

    fits = _are_plain(matrix, panel, out) and rows.dtype == types.intp and rows.layout == "C"
    return (types.none(matrix, rows, panel, out, types.intp), generate) if fits else None


def _are_plain(*arrays: Any) -> bool:
    return all(array.dtype == types.float32 and array.layout == "C" for array in arrays)


def _arrays(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    return [
        context.make_array(kind)(context, builder, each) for kind, each in zip(signature.args, arguments, strict=False)
    ]


def _multiply(builder: Any, vectors: list[Any], depth: Any, panel: Any, width: int, columns: range, out: Any) -> None:
    lanes, index = ir.VectorType(ir.FloatType(), columns.step), depth.type

    def lanes_at(data: Any, column: int) -> Any:
        return builder.bitcast(builder.gep(data, [index(column)]), lanes.as_pointer())

    totals = {
        r * width + c: cgutils.alloca_once_value(builder, lanes(None)) for r in range(len(vectors)) for c in columns
    }
    with cgutils.for_range(builder, depth) as loop:
        row = builder.gep(panel, [builder.mul(loop.index, index(width))])
        for r, vector in enumerate(vectors):
            first = builder.insert_element(lanes(None), builder.load(builder.gep(vector, [loop.index])), index(0))
            value = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), columns.step)(None))
            for column in columns:
                term = builder.fmul(value, builder.load(lanes_at(row, column), align=4), flags=["contract"])
                total = totals[r * width + column]
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
    for place, total in totals.items():
        builder.store(builder.load(total), lanes_at(out, place), align=4)
