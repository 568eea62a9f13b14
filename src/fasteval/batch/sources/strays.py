"""Rows of a CSV file that are not data: totals, a repeated header, the tail of an open quote."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._core.arrays import Array
from .arrow import to_numpy
from .cells import matches
from .records import Header, ends_in_quote

_TOTAL = r"(?i:\s*((.* |sub-?)?totals?|sum|average|mean):?\s*)"
_ADDENDS = 4  # fewer add up to the last row by chance, as in 1, 2, 3


class StrayRows:
    """Watches the blocks of a file go by. A word alone proves nothing: "total" may be a value."""

    def __init__(self, path: Path, header: Header) -> None:
        self._path, self._header = path, header
        self._named_totals = 0
        self._last: list[str] = []
        self._last_row = 0
        self._sums: dict[str, Array] = {}

    def note_cells(self, block: Any, rows: Array) -> None:
        repeats = np.ones(len(block), bool)
        for name, cells in zip(self._header.cells, block.columns, strict=True):
            if repeats.any():
                pattern = rf"\x{{feff}}?\s*(?i:{re.escape(name.strip())})\s*"
                repeats &= matches(cells.view(pa.string()), pattern)
        if repeats.any():
            raise ValueError(
                f"{self._path}, row {rows[repeats][0]}, repeats the header; remove it."
            )
        first = block[0].view(pa.string())
        if pc.any(pc.invert(pc.ascii_is_decimal(first))).as_py():
            totals = matches(first, _TOTAL)
            self._named_totals += int(totals.sum())
            if totals.any() and matches(first, r"[-+\d\s.,:/]*")[~totals].all() and len(rows) > 1:
                raise self._total(rows[totals][0])
        self._last = [cells[-1].as_py().decode(errors="replace") for cells in block.columns]
        self._last_row = rows[-1]

    def note_numbers(self, name: str, column: Any) -> None:
        """Keep the sum, the number of addends and the last value of a column of numbers."""
        with np.errstate(all="ignore"):
            values = to_numpy(column.drop_null())
            last = values[-1] if column[-1].is_valid else np.nan
            total, count, _ = self._sums.get(name, (0, 0, 0))
            self._sums[name] = np.array([total + values.sum(), count + (values != 0).sum(), last])

    def check(self) -> None:
        if not self._last:
            return
        if len(self._last[-1].splitlines()) > 1 and not ends_in_quote(self._path, self._header):
            raise ValueError(
                f"{self._path}, row {self._last_row}, opens a quotation mark that is never closed."
            )
        named = [re.fullmatch(_TOTAL, cell) for cell in self._last]
        incomplete = not all(cell.strip() for cell in self._last)
        if (named[0] and self._named_totals == 1) or (any(named) and incomplete) or self._adds_up():
            raise self._total(self._last_row)

    def _adds_up(self) -> bool:
        """Whether the last row is, in every column of numbers, the sum of the rows above."""
        total, count, last = np.reshape(list(self._sums.values()), (-1, 3)).T
        with np.errstate(all="ignore"):
            is_sum = np.isfinite(last) & (last != 0) & (abs(total - 2 * last) <= 1e-3 * abs(last))
        return bool(is_sum.all() and (count > _ADDENDS).any())

    def _total(self, row: int) -> ValueError:
        return ValueError(
            f"{self._path}, row {row}, looks like a total of other rows; remove it or, if it is "
            "data, use a Parquet file or a data frame."
        )
