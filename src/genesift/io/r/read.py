"""Open ``.rds``, ``.rda`` and ``.RData`` files without R."""

import bz2
import gzip
import lzma
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from anndata import AnnData

from ..._base.errors import InputError, check_choice, listing
from ..._base.types import FilePath
from ..delimited import as_cells
from ..sources import BROKEN_BYTES
from ..tables.annotations import sample_frame
from ..tables.orientation import Hints
from .matrices import dimnames
from .objects import ATOMIC, Losses, RObject, Unsupported
from .plain import Items, holds_expression, object_to_anndata
from .tables import is_table, positions, value_from_r
from .unserialize import FormatError, Reader
from .vectors import vector_from_r

#: A file may unpack to this many bytes, or to this many times its size if that is more.
MIN_BUDGET, MAX_RATIO = 2**29, 200

_OPENERS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"BZ": bz2.open,
    b"\xfd7": lzma.open,
    b"\x28\xb5": lambda file: pa.CompressedInputStream(file, "zstd"),
}
#: What follows from bytes, or from slots, that are not what they should be.
_SURPRISES = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
EXPECTED = "an ExpressionSet, a SummarizedExperiment, a SingleCellExperiment, a matrix, a data frame or list(x, y)"


@contextmanager
def explained(what: str) -> Iterator[None]:
    """Turn whatever goes wrong with an R object into one line that names it."""
    try:
        yield
    except FormatError as error:
        raise InputError(f"{what} {error}.") from None
    except InputError as error:
        raise InputError(f"Cannot read {what}: {' '.join(str(error).split()).rstrip('.')}.") from None
    except Unsupported as error:
        raise InputError(
            f"Cannot read {what}: it has {' '.join(str(error).split())}. Save a smaller or plainer object."
        ) from None
    except _SURPRISES as error:
        raise InputError(
            f"Cannot read {what}: its parts do not fit together as those of its class do. In R, check it with "
            "validObject(), renew it with BiocGenerics::updateObject(), or save only its matrix."
        ) from error


def _load(path: Path) -> tuple[Any, bool]:
    """The object in a file, and whether that is the list of variables that ``save()`` wrote."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the path.") from None
    with file, explained(str(path)):
        opener = _OPENERS.get(file.peek(2)[:2])
        size = path.stat().st_size
        try:
            with opener(file) if opener else file as stream:
                reader = Reader(stream, max(MIN_BUDGET, MAX_RATIO * size))
                item = reader.item()
                stream.read(1)  # reaching the end verifies the checksum
        except EOFError:
            raise FormatError("is empty or cut short. Copy or save it again") from None
        except (*_SURPRISES, *BROKEN_BYTES):
            raise FormatError("is damaged. Copy or save it again") from None
    return item, reader.workspace


def _studies(items: Items, prefix: str = "") -> dict[str, tuple[Any, Items]]:
    """The objects that hold expression data, each with those beside it. A list, as from ``getGEO``, is searched too."""
    found = {}
    for position, (name, item) in enumerate(items, 1):
        label = f"{prefix}{name or position}"
        if holds_expression(item):
            found[label] = item, items
        elif item and item.type == "list" and not is_table(item) and not prefix:
            found |= _studies(item.items(), f"{label}$")
    return found


def read_r(
    path: FilePath, name: str | None = None, *, genes_in: str | None = None, hints: Hints | None = None
) -> AnnData:
    """Read expression data from an ``.rds``, ``.rda`` or ``.RData`` file. R is not needed, and no R code is run.

    Parameters
    ----------
    path
        A file that holds an ExpressionSet, a SummarizedExperiment, a SingleCellExperiment, a DGEList, an EList,
        a matrix, a data frame or ``list(x, y)``.
    name
        The object to read, where there are several.
    genes_in
        ``"rows"`` or ``"columns"``, for a matrix, a data frame or ``list(x, y)``. By default the genes are in
        rows, unless ``y``, a column of labels or the names show otherwise.
    hints
        In place of ``genes_in``, all that ``gs.read`` knows: also the sample sheet and the name of the labels.
    """
    path = Path(path).expanduser()
    item, workspace = _load(path)
    with explained(str(path)):
        single = not workspace and (holds_expression(item) or not item or item.type != "list" or is_table(item))
        items = [(name or path.stem, item)] if single else item.items() if item else []
        studies = _studies(items)
        contents = listing(f"{label} ({part.kind if part else 'NULL'})" for label, part in items) or "nothing"
    if not studies and any(part and part.kind.lower() == "seurat" for _, part in items):
        raise InputError(
            f"{path} holds a Seurat object. Convert it in R with saveRDS(Seurat::as.SingleCellExperiment(x), "
            "'cells.rds'), and give that file."
        )
    if not studies:
        raise InputError(f"{path} holds no expression data, only {contents}. Give a file with {EXPECTED}.")
    if name is None and len(studies) > 1:
        raise InputError(f"{path} holds several data sets: {listing(studies, 30)}. Choose one by its name.")
    if name is not None:
        check_choice(f"object in {path}:", name, studies)
    lost = Losses()
    with explained(str(path)):
        study, beside = studies[name or next(iter(studies))]
        adata = object_to_anndata(study, lost, hints or Hints(genes_in=genes_in), beside, as_given=not hints)
    lost.report("AnnData")
    return adata


def read_frame(path: FilePath) -> pd.DataFrame:
    """Read annotations from an ``.rds`` file: a data frame, or a matrix with its names."""
    item, lost = _load(Path(path))[0], Losses()
    with explained(str(path)):
        if item and item.type in ATOMIC and len(item.get("dim") if item.slot("dim") else ()) == 2:
            return _matrix_as_frame(item)
        if not is_table(item):
            raise InputError("it holds no data frame. Save the annotations as one, such as pData(x) or fData(x)")
        frame = value_from_r(item, Path(path).name, lost)[0]
    lost.report("Python")
    return frame


def _matrix_as_frame(item: RObject) -> pd.DataFrame:
    """A matrix has one type, so each column gets its own as in a text file."""
    (n_rows, n_columns), (rows, titles) = item.get("dim"), dimnames(item)
    cells = as_cells(vector_from_r(RObject(item.type, item.value))[0], "")
    titles = titles or [f"column_{j + 1}" for j in range(n_columns)]
    columns = [(str(title), cells[j * n_rows : (j + 1) * n_rows]) for j, title in enumerate(titles)]
    return sample_frame(rows or positions(n_rows), columns)


def read_values(path: FilePath) -> Any:
    """Read plain R values from an ``.rds`` file: lists as dictionaries, data frames, arrays and scalars."""
    item, lost = _load(Path(path))[0], Losses()
    with explained(str(path)):
        value = value_from_r(item, Path(path).name, lost)[0]
    lost.report("Python")
    return value
