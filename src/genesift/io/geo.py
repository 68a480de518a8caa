"""What GEO's formats share: tables between markers, and the fields of each sample."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._base.errors import InputError
from .._base.types import Floats, Ints
from .tables import names
from .tables.annotations import sample_frame
from .tables.grid import Grid
from .tables.split import split

#: A sample's fields in order, such as ``("characteristics_ch1", "tissue: liver")``.
Fields = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Table:
    """A table whose first row is its header and whose first column holds ids."""

    grid: Grid
    header: list[str]
    rows: Ints

    @classmethod
    def between(cls, data: bytes, start: int, stop: int, quote: str | None = None, first_line: int = 1) -> "Table":
        text = data[start:stop]
        if b"\r" in text:
            text = text.replace(b"\r", b"")
        grid = split(text if text.isascii() else text.decode(errors="replace").encode(), "\t", quote, first_line)
        present = np.flatnonzero(grid.lengths)
        suspects = present[[not cell.strip() for cell in grid.raw(present, 0)]] if len(present) else present
        present = np.setdiff1d(present, [row for row in suspects if not any(grid.row(row))], assume_unique=True)
        header = grid.row(present[0]) if len(present) else []
        while header and not header[-1]:
            header.pop()
        return cls(grid, header, present[1:])

    def column(self, position: int) -> list[str]:
        return self.grid.column(position, self.rows)

    def values(self, columns: Sequence[int]) -> Floats:
        """Rows x columns of numbers. GEO's decimal mark is the point."""
        self.grid.check_lengths(self.rows, max(columns) + 1 if len(columns) > 1 else 0, len(self.header))
        return self.grid.values(self.rows, np.array(columns), [self.header[j] for j in columns], ".")


def lines_of(data: bytes) -> list[str]:
    """Lines of metadata. A carriage return inside one, which submitters paste in, does not end it."""
    return data.decode(errors="replace").replace("\r", "").split("\n")


def cut_short(marker: str) -> InputError:
    return InputError(f"It has no line {marker}, so it is cut short or not from GEO. Download it again.")


def no_values(accession: str, files: Iterable[str]) -> InputError:
    """The error for a series that keeps its values elsewhere, as sequencing series do."""
    links = [link for link in dict.fromkeys(files) if link and link.upper() != "NONE"]
    page = f"https://www.ncbi.nlm.nih.gov/geo/query/acc.cgi?acc={accession}"
    where = f" ({', '.join(links[:3])})" if links else ""
    return InputError(
        f"Its table is empty: {accession or 'the series'} keeps its data in supplementary files{where}, listed at "
        f"{page}. Download the matrix there and read it, with this file as samples= for the annotations."
    )


def sample_columns(samples: Sequence[Fields]) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """The characteristics, a column for each key wherever a sample lists it, and the other fields."""
    traits: dict[str, list[str]] = defaultdict(lambda: [""] * len(samples))
    others: dict[str, list[str]] = defaultdict(lambda: [""] * len(samples))
    spelling: dict[str, str] = {}
    for position, fields in enumerate(samples):
        for title, (field, value) in zip(names.unique((field for field, _ in fields), "."), fields, strict=True):
            channel = re.fullmatch(r"characteristics_(ch\d+)", field)
            pair = re.fullmatch(r"(?s)([^:]{1,100}):(?!//)(.*)", value) if channel else None
            if channel and pair:
                name = pair[1].strip() + ("" if channel[1] == "ch1" else f":{channel[1]}")
                cells = traits[spelling.setdefault(name.casefold(), name)]
                cells[position] = ";".join(filter(None, [cells[position], pair[2].strip()]))
            elif value or not channel:
                others[title.replace("/", ".")][position] = value
    for name in traits.keys() & others.keys():
        traits[f"{name}:ch1"] = traits.pop(name)
    return dict(traits), dict(others)


def sample_table(ids: Sequence[str], samples: Sequence[Fields]) -> pd.DataFrame:
    """The sample annotations: typed characteristics first, then GEO's own fields as text."""
    traits, others = sample_columns(samples)
    return sample_frame(ids, traits.items(), others.items())
