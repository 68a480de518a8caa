"""Open ``.rds``, ``.rda`` and ``.RData`` files without R."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
from anndata import AnnData

from ..._base.errors import InputError, check_choice, listing
from ..._base.types import FilePath
from ..tables.orientation import Hints
from .objects import Losses, Unsupported
from .plain import holds_expression, object_to_anndata
from .tables import is_table, value_from_r
from .unserialize import FormatError, Reader

#: A file may unpack to this many bytes, or to this many times its size if that is more.
MIN_BUDGET, MAX_RATIO = 2**29, 200

_OPENERS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"BZ": bz2.open,
    b"\xfd7": lzma.open,
    b"\x28\xb5": lambda file: pa.CompressedInputStream(file, "zstd"),
}
#: What follows from bytes, or from slots, that are not what their class promises.
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, OSError, zlib.error, lzma.LZMAError)
EXPECTED = "an ExpressionSet, a SummarizedExperiment, a SingleCellExperiment, a matrix, a data frame or list(x, y)"


@contextmanager
def explained(what: str) -> Iterator[None]:
    """Turn whatever goes wrong with an R object into one line that names it."""
    try:
        yield
    except FormatError as error:
        raise InputError(f"{what} {error}.") from None
    except EOFError:
        raise InputError(f"{what} is empty or cut short. Copy or save it again.") from None
    except InputError as error:
        raise InputError(f"Cannot read {what}: {' '.join(str(error).split()).rstrip('.')}.") from None
    except Unsupported as error:
        raise InputError(
            f"Cannot read {what}: it has {' '.join(str(error).split())}. Save a smaller or plainer object."
        ) from None
    except (*_DAMAGE, RecursionError) as error:
        raise InputError(f"{what} is damaged, or is not a valid R object. Check it in R and save it again.") from error


def _load(path: Path) -> tuple[Any, bool]:
    """The object in a file, and whether that is the list of variables that ``save()`` wrote."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the path.") from None
    with file, explained(str(path)):
        opener = _OPENERS.get(file.peek(2)[:2])
        size = path.stat().st_size
        with opener(file) if opener else file as stream:
            reader = Reader(stream, max(MIN_BUDGET, MAX_RATIO * size))
            item = reader.item()
            stream.read(1)  # reaching the end verifies the checksum
    return item, reader.workspace


def _studies(items: list[tuple[str, Any]], prefix: str = "") -> dict[str, Any]:
    """The objects that hold expression data, by name. A list, as from ``getGEO``, is searched too."""
    found = {}
    for position, (name, item) in enumerate(items, 1):
        label = f"{prefix}{name or position}"
        if holds_expression(item):
            found[label] = item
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
    if not studies:
        raise InputError(f"{path} holds no expression data, only {contents}. Give a file with {EXPECTED}.")
    if name is None and len(studies) > 1:
        raise InputError(f"{path} holds several data sets: {listing(studies, 30)}. Choose one by its name.")
    if name is not None:
        check_choice(f"object in {path}:", name, studies)
    lost = Losses()
    with explained(str(path)):
        adata = object_to_anndata(studies[name or next(iter(studies))], lost, hints or Hints(genes_in=genes_in))
    lost.report("AnnData")
    return adata


def read_values(path: FilePath) -> Any:
    """Read plain R values from an ``.rds`` file: lists as dictionaries, data frames, arrays and scalars."""
    item, lost = _load(Path(path))[0], Losses()
    with explained(str(path)):
        value = value_from_r(item, Path(path).name, lost)[0]
    lost.report("Python")
    return value
