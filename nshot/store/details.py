"""A result's examples, read from disk on demand."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from nshot.store import files
from nshot.store.catalogue import last_catalogue, open_catalogue
from nshot.store.schema import DETAIL


def runs_of(result_id: str) -> pa.Table:
    """A row per seed, in order, with the columns that the catalogue leaves on disk. Open the catalogue first."""
    try:
        tables = [_language(*place) for place in last_catalogue().places[result_id]]
    except FileNotFoundError:  # merged into a newer file just now
        open_catalogue()
        return runs_of(result_id)
    runs = pa.concat_tables(table.take(np.flatnonzero(table["result_id"].to_numpy() == result_id)) for table in tables)
    return runs.take(np.unique(runs["seed"].to_numpy(), return_index=True)[1])


@lru_cache(maxsize=3)  # result files never change
def _language(file: Path, language: str) -> pa.Table:
    """Files are sorted by language, so few row groups hold any one."""
    with files.opened(file) as parquet:
        languages = parquet.read(["language"], use_threads=False)["language"].to_numpy()
        ends = np.cumsum([parquet.metadata.row_group(n).num_rows for n in range(parquet.num_row_groups)])
        groups = np.unique(np.searchsorted(ends, np.flatnonzero(languages == language), side="right"))
        columns = ["result_id", "language", "seed", "query_set", "scores", *DETAIL]
        runs = parquet.read_row_groups(groups.tolist(), columns, use_threads=False)
    own = np.flatnonzero(runs["language"].to_numpy() == language)
    return runs.slice(own[0], own[-1] - own[0] + 1).combine_chunks()
