"""Values by group and line, laid out as the long table, with a note on whatever is unusual."""

from collections.abc import Mapping, Sequence

import numpy as np

from .._core.arrays import Array
from .._core.labels import Coded, encode
from .dataset import Dataset
from .keys import combine
from .plan import Cell
from .results import Result


def long_table(
    dataset: Dataset, cells: Sequence[Cell], columns: Mapping[str, Array], reasons: Sequence[str]
) -> Result:
    """A row for each group and cell, from arrays with those two axes.

    ``reasons`` says for each cell why its value may be NaN. A column "note" adds to the notes.
    """
    totals = dataset.totals
    n_groups, n_cells = len(totals.keys), len(cells)
    lines = np.tile(np.arange(n_cells, dtype=np.int32), n_groups)
    models = encode([cell.model for cell in cells], "model")
    metrics = encode([cell.metric.name for cell in cells], "metric")
    table: dict[str, Array | Coded] = {
        "model": models[lines],
        "metric": metrics[lines],
        **{name: column.ravel() for name, column in columns.items() if name != "note"},
        "n": totals.sizes[:, 0].repeat(n_cells),
        "note": _notes(dataset, np.isnan(columns["value"]), reasons, columns.get("note")),
    }
    keys: dict[str, Array | Coded] = {}
    shown = totals.keys.shown(dataset.plan.zones)
    for name, column in shown.items():
        title = name
        while title in table or (title != name and title in shown):
            title = f"by_{title}"
        keys[title] = Coded(column.codes.repeat(n_cells), column.classes)
    return Result(keys | table, by=list(keys))


def _notes(
    dataset: Dataset, undefined: Array, reasons: Sequence[str], remarks: Array | None
) -> Coded:
    n_rows, n_dropped, n_weighty = dataset.totals.sizes.T
    why = np.where(undefined, np.arange(3, 3 + len(reasons), dtype=np.int32), np.int32(0))
    why[undefined & (n_weighty == 0)[:, None]] = 1
    why[n_rows == 0] = 2
    used = encode(why.ravel(), "note")
    texts = np.array(["", "all weights are zero", "no rows are left", *reasons], object)
    parts = [Coded(used.codes, texts[used.classes])]
    if remarks is not None:
        parts.append(encode(remarks.ravel(), "note"))
    if n_dropped.any():
        counts = encode(n_dropped, "note")
        texts = np.array([_omitted(count) for count in counts.classes.tolist()], object)
        parts.append(Coded(counts.codes.repeat(len(reasons)), texts))
    if doubt := dataset.plan.remark_on(dataset.totals.classes):
        parts.append(Coded(np.zeros(undefined.size, np.uint8), np.array([doubt], object)))
    if len(parts) == 1:
        return parts[0]
    joined = combine({str(index): part for index, part in enumerate(parts)}, undefined.size)
    phrases = (column.classes[column.codes] for column in joined.keys.columns.values())
    notes = ["; ".join(filter(None, note)) for note in zip(*phrases, strict=True)]
    return Coded(joined.codes, np.array(notes, object))


def _omitted(count: int) -> str:
    return f"omitted {count:,} row{'s' * (count > 1)} with missing values" if count else ""
