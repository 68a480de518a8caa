"""Bioconductor's containers as AnnData. Files and the live bridge both come through here."""

import json
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from ..._base.errors import InputError
from . import ranges
from .matrices import dimnames, lost_attributes, matrix_from_r
from .objects import NUMBERS, Losses, Note, RObject, Unsupported, named_list
from .results import unpack
from .tables import entries_from_r, free_key, is_table, row_names, set_names, table_from_r, value_from_r

#: The key in ``uns`` of the JSON text that records the R types.
ORIGIN = "r_origin"
PROTOCOL = "protocol_data"
EXPERIMENT = "experiment_data"

_BOOKKEEPING = ("class", ".__classVersion__")
_KNOWN_SLOTS = {
    *_BOOKKEEPING,
    *("assayData", "phenoData", "featureData", "protocolData", "experimentData"),
    *("annotation", "exprs", "se.exprs", "description", "notes", "assays", "colData", "rowRanges", "rowData"),
    *("NAMES", "elementMetadata", "metadata", "exptData", "int_colData", "int_elementMetadata", "int_metadata"),
    "reducedDims",
}


def container_class(item: RObject) -> str | None:
    """The container that an object is or extends, judged by its slots."""
    if item.slot("phenoData") and (item.slot("assayData") or item.slot("exprs")):
        return "ExpressionSet"
    if "assays" in item.attributes and item.slot("colData"):
        return "SingleCellExperiment" if item.slot("int_colData") else "SummarizedExperiment"
    return None


class Study:
    """Collects the parts of an AnnData, with the notes for the way back. ``obs`` and ``var`` are the axes."""

    def __init__(self, lost: Losses) -> None:
        self.lost = lost
        self.parts: dict[str, Any] = {name: {} for name in ("layers", "obsm", "varm", "obsp", "varp", "uns")}
        self.notes: Note = {"version": 1} | {name: {} for name in self.parts}
        self.names: dict[str, Any] = {"obs": None, "var": None}

    def add_assays(self, assays: list[tuple[str, Any]], main: str) -> None:
        """The assay named ``main``, or else the first, is ``X``; the rest are layers."""
        if not assays:
            raise InputError("it holds no assay. Give an object with expression values")
        names = [name for name, _ in assays]
        first = names.index(main) if main in names else 0
        for position, (name, item) in sorted(enumerate(assays), key=lambda pair: pair[0] != first):
            try:
                values, note, labels = self.assay(item, name)
                if position != first and values.shape != self.parts["X"].shape:
                    raise Unsupported("another shape")
            except Unsupported as reason:
                if position == first:
                    raise InputError(f"its assay {name!r} is not a matrix in memory ({reason}). Make it one") from None
                self.lost.append(f"assay {name!r} ({reason})")
                continue
            note |= {"name": name, "position": position}
            if position == first:
                self.parts["X"], self.notes["X"] = values, note
                self.names["var"], self.names["obs"] = labels
            else:
                key = free_key(name, self.parts["layers"])
                self.parts["layers"][key], self.notes["layers"][key] = values, note

    def assay(self, item: RObject, name: str) -> tuple[Any, Note, list[Any]]:
        if is_table(item):
            if not all(column.type in NUMBERS and not column.classes for _, column in item.items()):
                raise Unsupported("a table that holds more than numbers")
            rows = [matrix_from_r(_as_column(column))[0] for _, column in item.items()]
            return np.vstack(rows), {"table": True}, [row_names(item)[1], [label for label, _ in item.items()]]
        values, note = matrix_from_r(item)
        self.lost.extend(lost_attributes(note, f"assay {name!r}"))
        return values, note, dimnames(item)

    def add_table(self, axis: str, item: Any, where: str, names: Any, first: pd.DataFrame | None = None) -> None:
        """Set ``obs`` or ``var``, after the columns ``first``."""
        count = self.parts["X"].shape[axis == "var"]
        wide: dict[str, RObject] = {}
        if item is not None and item.items():
            frame, note = table_from_r(item, where, self.lost, wide)
            if len(frame) != count:
                raise InputError(f"its {where} has {len(frame):,} rows, not {count:,}. Repair the object in R")
        else:
            frame = pd.DataFrame(index=pd.RangeIndex(count))
            note = table_from_r(item, where, self.lost)[1] if item else {}
        if first is not None:
            frame = pd.concat([first, frame], axis=1)
        self.parts[axis], self.notes[axis] = frame, set_names(frame, names, note)
        for name, column in wide.items():
            self.add_aligned(axis, [(name, column)], where, {"column": [key for key, _ in item.items()].index(name)})

    def add_aligned(self, axis: str, items: Any, where: str, flags: Note) -> None:
        """Add matrices or tables with a row for each sample or gene."""
        index, target = self.parts[axis].index, self.parts[f"{axis}m"]
        for name, item in items:
            try:
                if is_table(item):
                    values, note = table_from_r(item, f"{where} {name!r}", self.lost)
                else:
                    values, note = matrix_from_r(item)
                    values, note["labels"], note["named"] = values.T, dimnames(item)[1], bool(dimnames(item)[0])
                    self.lost.extend(lost_attributes(note, f"{where} {name!r}"))
                if values.shape[0] != len(index):  # as subsetting leaves a slot that the class no longer has
                    raise Unsupported(f"{values.shape[0]:,} rows, not {len(index):,}")
            except Unsupported as reason:
                self.lost.append(f"{where} {name!r} ({reason})")
                continue
            if is_table(item):
                values.index = index
            key = free_key(name, target)
            target[key], self.notes[f"{axis}m"][key] = values, note | flags | {"name": name}

    def add_descriptions(self, key: str, item: Any, table: Any) -> None:
        """Keep the table that describes the columns of ``table``, unless it says nothing."""
        if item is None or not table or row_names(item)[0] != len(table.items()):
            return
        frame, note = table_from_r(item, key, self.lost)
        if frame.notna().any(axis=None):
            set_names(frame, [name for name, _ in table.items()], note)
            self.parts["uns"][key], self.notes[key] = frame, note

    def add_metadata(self, items: Any, where: str) -> None:
        self.notes["uns"] |= entries_from_r(items, where, self.lost, self.parts["uns"])
        unpack(self.parts["uns"], self.notes["uns"])

    def finish(self) -> AnnData:
        self.parts["uns"][ORIGIN] = json.dumps(self.notes)
        return AnnData(**self.parts)


def _as_column(item: RObject) -> RObject:
    return RObject(item.type, item.value, {"dim": RObject("integer", np.array([len(item.value), 1]))})


def container_to_anndata(item: RObject, lost: Losses) -> AnnData:
    """Convert an object for which :func:`container_class` has an answer."""
    study = Study(lost)
    study.notes["class"] = container_class(item)
    (_expression_set if study.notes["class"] == "ExpressionSet" else _summarized_experiment)(item, study)
    lost.extend(
        f"slot {name!r} of {item.kind}" for name in item.attributes if name not in _KNOWN_SLOTS and item.slot(name)
    )
    return study.finish()


def _expression_set(item: RObject, study: Study) -> None:
    if assays := item.slot("assayData"):
        study.add_assays(assays.items(), "exprs")
    else:  # exprSet, the class before ExpressionSet
        both = [(name, item.slot(name)) for name in ("exprs", "se.exprs")]
        study.add_assays([(name, matrix) for name, matrix in both if matrix and len(matrix.value)], "exprs")
    for axis, slot in (("obs", "phenoData"), ("var", "featureData")):
        table = item.slot(slot, "data") or item.slot(slot, "pData")
        names, own = study.names[axis], row_names(table)[1] if table else None
        if names and own and names != own and table.items() and sorted(names, key=str) == sorted(own, key=str):
            raise InputError(f"its {slot} is in another order than its assay. Put them in one order in R")
        study.add_table(axis, table, slot, names or own)
        labels = item.slot(slot, "varLabels")
        about = _old_labels(labels) if labels else item.slot(slot, "varMetadata")
        study.add_descriptions(f"{axis}_descriptions", about, table)
        study.notes[axis]["dim_labels"] = item.get(slot, "dimLabels")
    if (protocol := item.slot("protocolData", "data")) and protocol.items():
        study.add_aligned("obs", [(PROTOCOL, protocol)], "protocolData", {})
        study.add_descriptions("protocol_descriptions", item.slot("protocolData", "varMetadata"), protocol)
    if experiment := item.slot("experimentData") or item.slot("description"):
        slots = [(name, experiment.slot(name)) for name in experiment.attributes if name not in _BOOKKEEPING]
        filled = [(name, slot) for name, slot in slots if slot and not _is_blank(slot)]
        study.add_metadata([(EXPERIMENT, named_list(filled))] if filled else [], "experimentData")
    texts = [(name, item.slot(name)) for name in ("annotation", "notes")]
    study.add_metadata([(name, text) for name, text in texts if text and text.value], "ExpressionSet")


def _is_blank(item: RObject) -> bool:
    return isinstance(item.value, list) and item.value in ([], [""])


def _old_labels(labels: RObject) -> RObject:
    """The list of descriptions in an ``exprSet``, as the table that replaced it."""
    texts = RObject(
        "character", [str(label.value[0]) if label and label.value else None for _, label in labels.items()]
    )
    table = named_list({"labelDescription": texts})
    table.attributes["row.names"] = texts
    return table


def _summarized_experiment(item: RObject, study: Study) -> None:
    holder = item.attributes["assays"]
    fields = dict((holder.slot(".xData") or holder).items())  # until 2019 a reference class
    assays = holder.slot("data") or fields.get(".->data") or fields.get("data")
    study.add_assays(assays.items() if assays else [], "X")
    samples = item.slot("colData")
    study.add_table("obs", samples, "colData", samples.get("rownames") or study.names["obs"])
    located = item.slot("rowRanges") or item.slot("rowData")
    genes = (located or item).slot("elementMetadata")
    names = item.get("NAMES") if not located else located.get("ranges", "NAMES") or located.get("partitioning", "NAMES")
    coordinates = None
    if located:
        study.notes["ranges"] = {}
        if located.slot("ranges", "start") and located.slot("seqnames"):
            coordinates, study.notes["ranges"] = ranges.ranges_from_r(located)
        elif not located.slot("partitioning"):
            study.lost.append(f"rowRanges ({located.kind})")
    study.add_table("var", genes, "rowData", names or study.names["var"], coordinates)
    if located and located.slot("partitioning") and len(located.get("unlistData", "ranges", "start")):
        parts = ranges.parts_from_r(located, study.parts["var"].index, study.lost)
        study.parts["uns"][ranges.PARTS], study.notes["ranges"] = parts
    if located and (about := located.slot("metadata")) and about.items():
        study.parts["uns"]["ranges_metadata"], study.notes["ranges_metadata"] = value_from_r(
            about, "metadata(rowRanges)", study.lost
        )
    for axis, table in (("obs", samples), ("var", genes)):
        study.add_descriptions(f"{axis}_descriptions", table and table.slot("elementMetadata"), table)
        if table and table.get("metadata"):
            study.lost.append(f"the metadata of {'colData' if axis == 'obs' else 'rowData'}")
    metadata = item.slot("metadata") or item.slot("exptData")
    study.add_metadata(metadata.items() if metadata else [], "metadata")
    if study.notes["class"] == "SingleCellExperiment":
        _single_cell(item, study)


def _single_cell(item: RObject, study: Study) -> None:
    if old := item.slot("reducedDims"):
        study.add_aligned("obs", old.items(), "reducedDim", {})
    study.notes["main_name"] = getattr(dict(item.slot("int_metadata").items()).get("mainExpName"), "value", None)
    for axis, slot in (("obs", "int_colData"), ("var", "int_elementMetadata")):
        for name, part in item.slot(slot).items():
            if name == "reducedDims":
                study.add_aligned(axis, part.items(), "reducedDim", {})
            elif name in ("colPairs", "rowPairs"):
                for label, pairs in part.items():
                    _add_pairs(study, axis, label, pairs.slot("hits"))
            elif name == "altExps":
                study.lost.extend(f"altExp {label!r}" for label, _ in part.items())
            else:
                study.lost.append(f"{slot} column {name!r}")


def _add_pairs(study: Study, axis: str, name: str, hits: RObject) -> None:
    table = hits.slot("elementMetadata")
    fields = table.items() if table else []
    start, end, count = hits.get("from") - 1, hits.get("to") - 1, len(study.parts[axis])
    used = bool(fields) and fields[0][1].type in NUMBERS
    weights = matrix_from_r(_as_column(fields[0][1]))[0][0] if used else np.ones(len(start), bool)
    study.lost.extend(f"field {label!r} of the pairs {name!r}" for label, _ in fields[used:])
    target = study.parts[f"{axis}p"]
    target[free_key(name, target)] = sparse.csr_matrix((weights, (start, end)), (count, count))
