"""The tables that ship with the package."""

from functools import cache

import pyarrow as pa

from .._base.files import shipped


def bundled_table(name: str) -> pa.Table:
    """A table of the bundled data, as an Arrow table."""
    from pyarrow import parquet

    with parquet.ParquetFile(shipped("data/bundled") / f"{name}.parquet") as file:
        return file.read(use_threads=False)


@cache
def human_symbols() -> frozenset[str]:
    """The symbols of the annotated human genes, in capitals."""
    return frozenset(map(str.upper, bundled_table("human_genes")["symbol"].to_pylist()))
