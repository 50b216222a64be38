"""Parquet files. A small one can unpack to gigabytes, so its decoded size is found before any row is built."""

import io
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from nshot.errors import NshotError
from nshot.formats.limits import Limits
from nshot.formats.records import Record, from_records
from nshot.formats.table import Table, text_of


def read(name: str, content: bytes, limits: Limits) -> Table:
    try:
        file = pq.ParquetFile(io.BytesIO(content))
        if file.metadata.num_rows > limits.rows or _is_too_large(content, file, limits):
            raise limits.too_much(name)
        features = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", "{}")).get("info", {})
        table = from_records(name, enumerate(_records(file), start=1), limits, features.get("features", {}))
    except (pa.ArrowException, OSError, ValueError, AttributeError, OverflowError) as error:
        raise NshotError(f"{name} is damaged, or not a Parquet file. Save it again.") from error
    return replace(table, content=content)


def _is_too_large(content: bytes, file: pq.ParquetFile, limits: Limits) -> bool:
    groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
    columns = [[group.column(number) for group in groups] for number in range(file.metadata.num_columns)]
    chunks = [chunk for column in columns for chunk in column]
    stored = sum(chunk.total_uncompressed_size for chunk in chunks)
    if sum(chunk.num_values for chunk in chunks) > limits.cells or stored > limits.unpacked:
        return True
    decoded = 0
    for column, own in zip(file.schema, columns, strict=True):
        encodings = {encoding for chunk in own for encoding in chunk.encodings}
        if column.physical_type == "FIXED_LEN_BYTE_ARRAY":
            decoded += column.length * sum(chunk.num_values for chunk in own)
        elif "DELTA_BYTE_ARRAY" in encodings and column.max_repetition_level:  # each value may repeat the last
            decoded += sum(chunk.num_values * chunk.total_uncompressed_size for chunk in own)
        elif column.physical_type == "BYTE_ARRAY" and encodings & {"RLE_DICTIONARY", "PLAIN_DICTIONARY"}:
            packed = pq.ParquetFile(io.BytesIO(content), read_dictionary=[column.path]).read([column.path])
            decoded += sum(_decoded_bytes(chunk) for read in packed.columns for chunk in read.chunks)
    return decoded > limits.unpacked


def _decoded_bytes(array: pa.Array) -> int:
    if isinstance(array, pa.DictionaryArray):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if isinstance(array, pa.StructArray):
        return sum(map(_decoded_bytes, array.flatten()))
    return _decoded_bytes(array.values) if pa.types.is_nested(array.type) else array.nbytes


def _records(file: pq.ParquetFile) -> Iterator[Record]:
    def values(column: pa.Array) -> list[Any]:
        try:
            return column.to_pylist(maps_as_pydicts="lossy")
        except (OverflowError, ValueError):  # Python has no year after 9999
            return column.cast(pa.string()).to_pylist()

    for batch in file.iter_batches(batch_size=16):
        yield from (dict(zip(batch.schema.names, row, strict=True)) for row in zip(*map(values, batch), strict=True))


def written(records: Sequence[Record], added: Sequence[str], original: bytes) -> bytes:
    """With an `original` Parquet file, only the added columns come from the records, so its types are kept."""

    def column(field: str) -> pa.Array:
        cells = [record.get(field) for record in records]
        try:
            typed = pa.array(cells)
            pq.write_table(pa.table({"trial": typed}), io.BytesIO())
            return typed
        except (pa.ArrowException, OverflowError):  # a column may mix types, or have one that Parquet lacks
            return pa.array([None if cell is None else text_of(cell) for cell in cells])

    if original:
        table = pq.read_table(io.BytesIO(original))
        for field in added:
            table = table.append_column(field, column(field))
    else:
        fields: Mapping[str, None] = {field: None for record in records for field in record if field not in added}
        table = pa.table({field: column(field) for field in (*fields, *added)})
    content = io.BytesIO()
    pq.write_table(table, content)
    return content.getvalue()
