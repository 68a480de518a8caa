"""ARFF, Weka's format: samples in rows, with numeric attributes as genes and the others as annotations."""

import re

import numpy as np
from anndata import AnnData

from .._base.errors import InputError
from .tables import names
from .tables.annotations import assemble, gene_frame, labels, sample_frame
from .tables.fields import fields
from .tables.grid import Grid, check_shape
from .tables.numbers import matches
from .tables.orientation import Hints
from .tables.split import split
from .tables.strays import set_aside

_WORD = r"""(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|[^\s,{}]+)"""
_ATTRIBUTE = re.compile(rf"^[ \t]*@attribute[ \t]+({_WORD})[ \t]*(.*)", re.IGNORECASE | re.MULTILINE)


def is_arff(data: bytes) -> bool:
    return bool(re.match(rb"(?i)(\s*+%.*+)*+\s*@relation\s", data))


def _unquoted(word: str) -> str:
    return re.sub(r"\\(.)", r"\1", word[1:-1]) if word[0] in "'\"" else word


def _expanded(body: str, defaults: list[str]) -> Grid:
    """Rows in the sparse form ``{3 1.5, 7 tumour}``, where a value left out is zero or the first level."""
    lines = [line.strip() for line in body.splitlines() if line.strip()]
    check_shape(len(lines), len(defaults), 10 * len(body))
    rows = [list(defaults) for _ in lines]
    for row, line in zip(rows, lines, strict=True):
        entries = re.findall(rf"(\d+)\s+({_WORD})", line)
        if not line.endswith("}") or any(int(position) >= len(row) for position, _ in entries):
            raise InputError(f"The sparse row {line[:40]!r} is cut short or has too many attributes. Export it again.")
        for position, word in entries:
            row[int(position)] = _unquoted(word)
    return Grid.of_rows(rows)


def read_arff(data: bytes, hints: Hints) -> AnnData:
    """Read dense or sparse ARFF. A text attribute with a different value in each row names the samples."""
    start = re.search(rb"(?im)^[ \t]*@data\b.*", data)
    attributes = _ATTRIBUTE.findall(data[: start.start()].decode()) if start else []
    if not start or not attributes:
        raise InputError("It is not a whole ARFF file: the @attribute lines or @data are missing. Export it again.")
    titles, kinds = [_unquoted(name) for name, _ in attributes], [kind.strip() for _, kind in attributes]
    if any(kind.lower().startswith("relational") for kind in kinds):
        raise InputError("It has relational attributes, which nest tables in a table. Flatten them in Weka first.")
    body = re.sub(rb"\n[ \t]*%.*", b"\n", data[start.end() :])
    if body.lstrip().startswith(b"{"):
        levels = [re.match(rf"\{{\s*({_WORD})", kind) for kind in kinds]
        grid = _expanded(body.decode(), [_unquoted(level[1]) if level else "0" for level in levels])
    else:
        separator = "," if b"," in body or b"\t" not in body else "\t"
        grid = split(body, separator, "'" if b"'" in body else '"', data.count(b"\n", 0, start.end()) + 1)
    rows = np.flatnonzero(grid.filled)
    numeric = matches(kinds, "(?i)^(numeric|real|integer)")
    if hints.columns:
        numeric = numeric & hints.picks(titles)
    else:
        numeric = numeric & ~(fields(titles, True, hints) | matches(titles, "(?i)^id$"))
    if not len(rows) or not numeric.any():
        raise InputError("It has no rows of numeric attributes. Export it again, with its data.")
    grid.check_lengths(rows, len(titles), len(titles))
    about = {
        j: ["" if cell == "?" else cell for cell in grid.column(j, rows)] for j in np.flatnonzero(~numeric).tolist()
    }
    naming = (j for j in about if kinds[j].lower() == "string" or names.ANY_ID.fullmatch(names.key(titles[j])))
    id_field = next((j for j in naming if len(set(about[j])) == len(rows) and not hints.is_label(titles[j])), None)
    ids = [str(number) for number in range(1, len(rows) + 1)] if id_field is None else about.pop(id_field)
    obs = sample_frame(ids, [(titles[j], cells) for j, cells in about.items()])
    for name, (j, cells) in zip(list(obs.columns), about.items(), strict=True):
        if kinds[j].startswith("{"):
            obs[name] = labels(cells, name)
    genes = [title for title, keep in zip(titles, numeric, strict=True) if keep]
    adata = assemble(grid.values(rows, np.flatnonzero(numeric), genes, "."), obs, gene_frame(genes))
    return set_aside(adata, hints, genes_in_rows=False)
