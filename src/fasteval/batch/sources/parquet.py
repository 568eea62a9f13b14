"""One Parquet file, a batch at a time."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from .arrow import repeat_text
from .batches import Batch, Roles
from .headers import find_column

_BUFFER_BYTES = 1 << 18  # of each column; with no buffer, a whole row group is read at once


class ParquetFile:
    """The columns of a file, and those that the folders above it give as ``name=value``."""

    def __init__(self, path: Path, roles: Roles) -> None:
        self.path = path
        with pa.OSFile(str(path)) as stream:
            file = pq.ParquetFile(stream)
            schema, self.n_rows = file.schema_arrow, file.metadata.num_rows
        folders = (part.split("=", 1) for part in path.parent.parts if "=" in part)
        self._constants = {unquote(k): unquote(v) for k, v in folders if k not in schema.names}
        header = schema.names + list(self._constants)
        self._stored = {name: header[find_column(name, header, path)] for name in roles.names}
        self.types = {
            name: _type_of(self._constants[stored])
            if stored in self._constants
            else schema.field(stored).type
            for name, stored in self._stored.items()
        }

    def batches(self, max_rows: int, names: Sequence[str]) -> Iterator[Batch]:
        wanted = [s for s in {self._stored[name] for name in names} if s not in self._constants]
        with pa.OSFile(str(self.path)) as stream:
            file = pq.ParquetFile(
                stream, read_dictionary=wanted, buffer_size=_BUFFER_BYTES, pre_buffer=False
            )
            start = 0
            for records in file.iter_batches(min(max_rows, self.n_rows or 1), columns=wanted):
                columns = {name: self._column(name, records) for name in names}
                yield Batch(columns, f"{self.path}, row index", range(start, start + len(records)))
                start += len(records)

    def _column(self, name: str, records: Any) -> Any:
        stored = self._stored[name]
        if stored not in self._constants:
            return records[stored]
        if self.types[name] == pa.null():
            return pa.nulls(len(records))
        return repeat_text(self._constants[stored], len(records)).cast(self.types[name])


def _type_of(folder_value: str) -> Any:
    if folder_value == "__HIVE_DEFAULT_PARTITION__":
        return pa.null()
    return pa.int64() if re.fullmatch("0|-?[1-9][0-9]{0,17}", folder_value) else pa.string()
