"""An AnnData as the plain R lists from which bridge.R builds a Bioconductor object."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from anndata.utils import make_index_unique
from scipy import sparse

from ..._base.errors import InputError, check_choice
from .._inputs import uns_to_save
from . import ranges
from .from_r import EXPERIMENT, ORIGIN, PROTOCOL
from .matrices import matrix_to_r
from .objects import Losses, Note, RObject, Unsupported, named_list, strings
from .results import packed
from .tables import entries_to_r, free_key, table_to_r, unique_names, value_to_r, with_dimnames
from .vectors import WRAP, vector_to_r

CLASSES = ("ExpressionSet", "SummarizedExperiment", "SingleCellExperiment")
_MIAME_TEXTS = ("name", "lab", "contact", "title", "abstract", "url", "pubMedIds")
_MIAME_LISTS = ("samples", "hybridizations", "normControls", "preprocessing", "other")


def origin(adata: AnnData) -> Note:
    """The notes that were taken when an AnnData came from R."""
    if not isinstance(adata, AnnData):
        raise InputError(f"adata is a {type(adata).__name__}. Give an AnnData; gs.read makes one from a file.")
    try:
        return dict(json.loads(adata.uns.get(ORIGIN, "{}")))
    except (ValueError, TypeError):
        raise InputError(f"adata.uns[{ORIGIN!r}] is not as genesift wrote it. Delete it.") from None


def fitting_class(adata: AnnData, allowed: tuple[str, ...] = CLASSES) -> str:
    """The class that an AnnData came from, else the simplest one that holds it."""
    came_from = origin(adata).get("class")
    if came_from == "ExpressionSet" and came_from in allowed:
        return came_from
    if came_from == "SingleCellExperiment" or adata.obsp or adata.varp or _embeddings(adata):
        return "SingleCellExperiment"
    is_plain = not (came_from or sparse.issparse(adata.X) or adata.varm or adata.obsm)
    return "ExpressionSet" if is_plain and "ExpressionSet" in allowed else "SummarizedExperiment"


def _embeddings(adata: AnnData) -> list[str]:
    """The keys in ``obsm`` that are reduced dimensions, and not wide columns of the sample table."""
    notes = origin(adata).get("obsm", {})
    return [key for key in adata.obsm if key != PROTOCOL and "column" not in notes.get(key, {})]


class _Packer:
    def __init__(self, adata: AnnData, r_class: str, lost: Losses) -> None:
        self.adata, self.lost, self.notes = adata, lost, origin(adata)
        self.is_eset = r_class == "ExpressionSet"
        self.uns = {key: packed(value) for key, value in uns_to_save(adata).items() if key != ORIGIN}
        self.frames: dict[str, pd.DataFrame] = {}
        self.names: dict[str, Any] = {}
        for axis in ("obs", "var"):
            self.frames[axis], self.names[axis] = self.axis(getattr(adata, axis), self.note(axis))

    def note(self, *path: str) -> Note:
        found = self.notes
        for key in path:
            found = found.get(key) or {}
        return found

    def axis(self, frame: pd.DataFrame, note: Note) -> tuple[pd.DataFrame, RObject | None]:
        """A table and its names. An ExpressionSet needs unique names; the other classes take R's back."""
        if self.is_eset:
            frame = unique_names(frame)
        elif note.get("original") in frame:
            originals = vector_to_r(frame[note["original"]].astype(object), {})
            pairs = zip(frame.index, originals.value, strict=True)
            if all(("NA" if old is None else old) in (new, str(new).rpartition("-")[0]) for new, old in pairs):
                return frame.drop(columns=note["original"]), originals  # the user has not renamed them since
        names = frame.index.tolist()
        if not self.is_eset and note.get("unnamed") and names == list(map(str, range(1, len(names) + 1))):
            return frame, None
        return frame, RObject("character", names if frame.index.inferred_type == "string" else list(map(str, names)))

    def assays(self, layer: str | None) -> RObject:
        """X and the layers, in R's order. ``layer`` takes the place of X as the main assay."""
        matrices = {key: (values, self.note("layers", key)) for key, values in self.adata.layers.items() if key}
        if layer is not None:
            check_choice("layer", layer, matrices)
        if self.adata.X is not None:
            matrices = {None: (self.adata.X, self.note("X"))} | matrices
        if not matrices:
            raise InputError("adata has neither X nor a layer. Give it expression values.")
        main = layer or next(iter(matrices))
        found: list[tuple[float, str, RObject]] = []
        for key in sorted(matrices, key=lambda key: key != main):
            values, note = matrices[key]
            name = note.get("name", key or "X")
            if key == main and self.is_eset:
                name = "exprs"
            elif key is None and (name in matrices or key != main):  # a layer has taken over its old role
                name = "X"
            taken = [name for _, name, _ in found]
            if (name in taken and name) or (self.is_eset and not name):
                name = free_key(name or str(key), taken)
            try:
                item = self.assay(values, note)
            except Unsupported as reason:
                if key == main:
                    raise InputError(f"adata's matrix has {reason}. Give real numbers, or fewer.") from None
                self.lost.append(f"layers[{key!r}] ({reason})")
                continue
            # The main assay is found again by being first, or by the name X.
            keeps_place = key != main or note.get("name") == "X"
            found.append((note.get("position", np.inf) if keeps_place else -1, name, item))
        assays = named_list((name, item) for _, name, item in sorted(found, key=lambda entry: entry[0]))
        return assays if any(name for _, name, _ in found) else RObject("list", assays.value)

    def assay(self, values: Any, note: Note) -> RObject:
        item = matrix_to_r(values, note, dense=self.is_eset)
        both = [self.names["var"], self.names["obs"]]
        if any(both):
            axes = {"names": strings(*note["axes"])} if "axes" in note else {}
            item.attributes["dimnames" if "dim" in item.attributes else "Dimnames"] = RObject("list", both, axes)
        if note.get("table") and not self.is_eset and "dim" in item.attributes:
            item = RObject("list", [item], {WRAP: strings("data.frame")})
        return item

    def table(self, axis: str, wide: Any) -> RObject:
        """``obs`` or ``var``, with the entries ``wide`` of ``obsm`` or ``varm`` as further columns."""
        note = self.note(axis)
        table = table_to_r(self.frames[axis], note, self.names[axis])
        columns = table.items()
        for key, (name, item) in self.aligned(axis, wide).items():
            columns.insert(self.note(f"{axis}m", key).get("column", len(columns)), (name, item))
            table.value, table.attributes["names"] = [item for _, item in columns], strings(*(n for n, _ in columns))
        for column in table.value if self.is_eset else []:
            if column.get(WRAP) != ["sparse"]:  # a data.frame holds no S4Vectors class
                column.attributes.pop(WRAP, None)
        labels = note.get("dim_labels")
        about = self.descriptions(f"{axis}_descriptions", table)
        dim_labels = strings(*labels) if labels else None
        return named_list({"table": table, "descriptions": about, "dim_labels": dim_labels, "names": self.names[axis]})

    def descriptions(self, key: str, table: RObject) -> RObject | None:
        """The descriptions of the columns that the table has now."""
        if not isinstance(self.uns.get(key), pd.DataFrame):
            return None
        frame = self.uns.pop(key)
        frame = frame[~frame.index.duplicated()].reindex([name for name, _ in table.items()])
        return table_to_r(frame.reset_index(drop=True), self.note(key))

    def aligned(self, axis: str, keys: Any) -> dict[str, tuple[str, RObject]]:
        """Entries of ``obsm`` or ``varm``, each with its name in R."""
        items = {}
        for key in sorted(keys, key=lambda key: [*self.note(f"{axis}m"), key].index(key)):
            value, note = getattr(self.adata, f"{axis}m")[key], self.note(f"{axis}m", key)
            try:
                if isinstance(value, pd.DataFrame):
                    item = table_to_r(value, note, strings(*make_index_unique(value.index)))
                    item.attributes |= {WRAP: strings(note["wrap"])} if "wrap" in note else {}
                elif sparse.issparse(value) or isinstance(value, np.ndarray):
                    names = self.names[axis].value if self.names[axis] and note.get("named", True) else None
                    item = with_dimnames(matrix_to_r(value.T, note), value.shape, [names, note.get("labels")], note)
                else:
                    raise Unsupported(type(value).__name__)
            except Unsupported as reason:
                self.lost.append(f"{axis}m[{key!r}] ({reason})")
            else:
                items[key] = note.get("name", key), item
        return items

    def expression_set(self) -> dict[str, Any]:
        parts: dict[str, Any] = {}
        for axis in ("obs", "var"):
            keys = [key for key in getattr(self.adata, f"{axis}m") if (axis, key) != ("obs", PROTOCOL)]
            wide = [key for key in keys if "column" in self.note(f"{axis}m", key)]
            parts[axis] = self.table(axis, wide)
            self.lost.extend(f"{axis}m[{key!r}]" for key in keys if key not in wide)
            self.lost.extend(f"{axis}p[{key!r}]" for key in getattr(self.adata, f"{axis}p"))
        if PROTOCOL in self.adata.obsm:
            protocol = pd.DataFrame(self.adata.obsm[PROTOCOL])
            table = table_to_r(protocol, self.note("obsm", PROTOCOL), self.names["obs"])
            about = self.descriptions("protocol_descriptions", table)
            parts["protocol"] = named_list({"table": table, "descriptions": about})
        annotation = self.uns.get("annotation")
        if isinstance(annotation, str | np.ndarray):
            parts["annotation"] = strings(*map(str, np.ravel(self.uns.pop("annotation"))))
        if isinstance(self.uns.get(EXPERIMENT), Mapping):
            parts["experiment"] = self.experiment(self.uns.pop(EXPERIMENT))
        self.lost.extend(f"uns[{key!r}]" for key in self.uns)
        return parts

    def experiment(self, entries: Mapping[str, Any]) -> RObject:
        """The slots of a MIAME. What fits none of them joins ``other``."""
        where = f"uns[{EXPERIMENT!r}]"
        slots, other = {}, []
        for name, item in entries_to_r(entries, self.note("uns", EXPERIMENT, "entries"), where, self.lost).items():
            if item and name in {"character": _MIAME_TEXTS, "list": _MIAME_LISTS}.get(item.type, ()):
                slots[name] = item
            else:
                other.append((name, item))
        if other:
            slots["other"] = named_list([*(slots["other"].items() if "other" in slots else []), *other])
        return named_list(slots)

    def summarized_experiment(self, single_cell: bool) -> dict[str, Any]:
        adata, parts = self.adata, self.locations()
        embeddings = _embeddings(adata) if single_cell else []
        for axis, keys in (("obs", [key for key in adata.obsm if key not in embeddings]), ("var", adata.varm)):
            parts[axis] = self.table(axis, keys)
            pairs = getattr(adata, f"{axis}p")
            if single_cell:
                parts[f"{axis}p"] = named_list((key, matrix_to_r(sparse.csr_matrix(pairs[key]).T, {})) for key in pairs)
            else:
                self.lost.extend(f"{axis}p[{key!r}]" for key in pairs)
        parts["embeddings"] = named_list(self.aligned("obs", embeddings).values())
        parts["main_name"] = strings(*self.notes["main_name"]) if self.notes.get("main_name") else None
        parts["metadata"] = entries_to_r(self.uns, self.note("uns"), "uns", self.lost)
        return parts

    def locations(self) -> dict[str, Any]:
        """The genomic ranges, if the genes had some in R or, coming from Python, have the columns for them."""
        note, genes = self.note("ranges"), self.frames["var"]
        was_ranged = "ranges" in self.notes
        found: dict[str, Any] = {}
        if "table" in note and ranges.PARTS in self.uns and self.adata.var_names.is_unique:
            found = ranges.parts_to_r(self.uns.pop(ranges.PARTS), note, self.adata.var_names)
        elif ("seqinfo" in note or "class" not in self.notes) and ranges.has_ranges(genes):
            found = ranges.ranges_to_r(genes, note)
            self.frames["var"] = genes.drop(columns=ranges.COLUMNS)
        elif not was_ranged:
            return {}
        if "ranges_metadata" in self.uns:
            about = self.uns.pop("ranges_metadata")
            found["metadata"] = value_to_r(about, self.note("ranges_metadata"), "ranges_metadata", self.lost)
        return {"ranges": named_list(found)}


def anndata_to_lists(adata: AnnData, r_class: str, lost: Losses, layer: str | None = None) -> RObject:
    """Return the argument of ``build`` in bridge.R."""
    check_choice("r_class", r_class, CLASSES)
    packer = _Packer(adata, r_class, lost)
    parts = {"class": strings(r_class), "assays": packer.assays(layer)}
    if r_class == "ExpressionSet":
        parts |= packer.expression_set()
    else:
        parts |= packer.summarized_experiment(r_class == "SingleCellExperiment")
    if adata.raw is not None:
        lost.append("raw")
    return named_list(parts)
