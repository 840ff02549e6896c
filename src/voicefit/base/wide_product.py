"""A small vector times a matrix, for kernels.

Numba's own product needs SciPy, and a plain loop is three times slower: the compiler keeps its sums in memory.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from voicefit.base.arrays import PANEL

_LANES = 16


@intrinsic  # type: ignore[untyped-decorator]
def panel_product(_: Any, vector: Any, panel: Any, out: Any) -> Any:
    """out = vector @ panel, for contiguous float32 arrays. The panel and `out` are `PANEL` wide."""
    if not all(array.dtype == types.float32 and array.layout == "C" for array in (vector, panel, out)):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values, rows, result = (
            context.make_array(kind)(context, builder, argument)
            for kind, argument in zip(signature.args, arguments, strict=True)
        )
        lanes, index = ir.VectorType(ir.FloatType(), _LANES), context.get_value_type(types.intp)

        def lanes_at(data: Any, column: int) -> Any:
            return builder.bitcast(builder.gep(data, [index(column)]), lanes.as_pointer())

        totals = {column: cgutils.alloca_once_value(builder, lanes(None)) for column in range(0, PANEL, _LANES)}
        with cgutils.for_range(builder, values.nitems) as loop:
            first = builder.insert_element(lanes(None), builder.load(builder.gep(values.data, [loop.index])), index(0))
            value = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), _LANES)(None))
            row = builder.gep(rows.data, [builder.mul(loop.index, index(PANEL))])
            for column, total in totals.items():
                term = builder.fmul(value, builder.load(lanes_at(row, column), align=4), flags=["fast"])
                builder.store(builder.fadd(builder.load(total), term, flags=["fast"]), total)
        for column, total in totals.items():
            builder.store(builder.load(total), lanes_at(result.data, column), align=4)

    return types.none(vector, panel, out), generate
