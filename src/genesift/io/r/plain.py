"""Expression data outside Bioconductor's containers: matrices, data frames and the usual lists."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from ..._base.errors import InputError, check_choice, listing
from ..._base.log import logger
from ..tables import names
from ..tables.fields import check_one_measure, column_fields
from ..tables.orientation import TALL, Hints, Outline, has_genes_in_rows
from ..tables.strays import set_aside
from .from_r import Study, container_class, container_to_anndata
from .matrices import is_matrix
from .objects import ATOMIC, NA_INTEGER, Losses, RObject, Unsupported, integers, named_list
from .tables import is_table, row_names
from .vectors import vector_from_r

#: Objects with their names.
Items = Sequence[tuple[str, Any]]

#: The matrix and the sample table of edgeR's and limma's lists.
_LISTS = {"DGEList": ("counts", "samples"), "EList": ("E", "targets"), "EListRaw": ("E", "targets")}
#: The vectors with a value for each gene in pamr's list.
_GENE_FIELDS = ("geneid", "genenames")
#: Whole numbers under such a name are ids or labels, not expression values.
_DESCRIPTIVE = re.compile(
    r"((entrez|gene|probe|probeset|feature|sample|patient)[._ ]?)*(id|id_ref)?|class|label|group|y", re.IGNORECASE
)


def holds_expression(item: Any) -> bool:
    """Whether :func:`object_to_anndata` takes this object."""
    if item is None:
        return False
    if is_table(item):
        return any(_is_measured(column) for _, column in item.items())
    return bool(container_class(item)) or is_matrix(item) or item.kind in _LISTS or _is_labelled(item)


def _is_measured(column: Any) -> bool:
    return bool(column) and column.type in ("integer", "double") and not column.classes and not column.slot("dim")


def _is_labelled(item: RObject) -> bool:
    fields = dict(item.items()) if item.type == "list" else {}
    return (is_matrix(fields.get("x")) or is_table(fields.get("x"))) and fields.get("y") is not None


def object_to_anndata(item: RObject, lost: Losses, hints: Hints, beside: Items = (), as_given: bool = True) -> AnnData:
    """Convert any object that holds expression data. Errors complete the sentence "Cannot read x: ...".

    Of the objects saved ``beside`` a matrix or a data frame, the vectors with a value for each sample describe them.
    A matrix ``as_given`` keeps all its rows and columns, as one that is passed from a running R must.
    """
    check_choice("genes_in", hints.genes_in, [None, "rows", "columns"])
    study = Study(lost)
    if is_table(item) or is_matrix(item):
        vectors = [(name, part) for name, part in beside if name and part and part.type in ATOMIC]
        vectors = [(name, vector) for name, vector in vectors if not vector.slot("dim")]
        genes_in_rows = (_data_frame if is_table(item) else _matrix)(item, study, hints, vectors)
        _add_vectors(study, vectors)
        adata = study.finish()
        if is_matrix(item) and as_given:
            return adata
        if is_matrix(item) and genes_in_rows and not hints.columns:
            check_one_measure(list(adata.obs_names), hints)
        return set_aside(adata, hints, genes_in_rows)
    if hints.columns:
        raise InputError(f"columns= is for tables and matrices, not for this {item.kind}. Leave it out")
    if container_class(item):
        return container_to_anndata(item, lost)
    if item.kind in _LISTS:
        _model_list(item, study)
    else:
        _labelled(item, study, hints.genes_in)
    return study.finish()


def _genes_in_rows(table: Outline, vectors: Items, hints: Hints) -> bool:
    """Vectors as long as the table count as its columns, so labels among them turn it as a column of labels does."""
    n_columns = sum(table.numeric)
    if table.n_rows > max(TALL, n_columns) or any(_length(vector) == n_columns for _, vector in vectors):
        return has_genes_in_rows(table, hints)
    along = [(name, _texts(vector)) for name, vector in vectors if _length(vector) == table.n_rows]
    extended = replace(
        table,
        header=[*table.header, *(name for name, _ in along)],
        numeric=[*table.numeric, *[False] * len(along)],
        cells=lambda j: table.cells(j) if j < len(table.header) else along[j - len(table.header)][1],
    )
    return has_genes_in_rows(extended, hints)


def _add_vectors(study: Study, vectors: Items) -> None:
    """Add to ``obs`` the vectors with a value for each sample: by name where they have names, else in order."""
    obs, n_genes = study.parts["obs"], study.parts["X"].shape[1]
    for name, vector in vectors:
        if 1 < _length(vector) == len(obs) != n_genes and name not in obs:
            column = pd.Series(vector_from_r(vector)[0], vector.get("names") or obs.index)
            if study.names["obs"] is None or set(column.index) == set(obs.index):
                obs[name] = (column if study.names["obs"] is None else column[obs.index]).array
                logger.info("Took the vector %r beside the values for a column of obs", name)


def _table(columns: Any, count: int) -> RObject:
    table = named_list(columns)
    table.attributes["row.names"] = RObject("character", [""] * count)
    return table


def _fill(study: Study, genes_in_rows: bool, obs: Any = (), var: Any = ()) -> None:
    """Turn the study's matrix the right way, and add the columns that describe its samples and genes."""
    del study.notes["X"]["name"]
    study.notes["X"].pop("table", None)
    if not genes_in_rows:
        values = study.parts["X"].T
        study.parts["X"] = values.tocsr() if hasattr(values, "tocsr") else np.ascontiguousarray(values)
        study.names = {"obs": study.names["var"], "var": study.names["obs"]}
        study.notes["X"].pop("axes", None)
    for axis, columns, count in zip(("obs", "var"), (obs, var), study.parts["X"].shape, strict=True):
        study.add_table(axis, _table(columns, count), "the table's", study.names[axis])


def _matrix(item: RObject, study: Study, hints: Hints, vectors: Items) -> bool:
    study.add_assays([("X", item)], "X")
    ids, header = (_written(study.names[axis]) for axis in ("var", "obs"))
    if hints.columns:
        picked = hints.picks(header)
        study.parts["X"] = study.parts["X"][picked]
        study.names["obs"] = header = list(compress(header, picked))
    n_columns, n_rows = study.parts["X"].shape
    outline = Outline(n_rows, ids, "", header or [""] * n_columns, [True] * n_columns)
    labels = hints.labels if any(hints.is_label(name) for name, _ in vectors) else ()
    genes_in_rows = _genes_in_rows(outline, vectors, replace(hints, labels=labels))
    _fill(study, genes_in_rows)
    return genes_in_rows


def _written(cells: Any) -> list[str]:
    return [] if cells is None else [cell or "" for cell in cells]


def _id_column(columns: list[tuple[str, Any]], count: int, hints: Hints) -> int | None:
    """The first column of text whose values mostly differ. Labels do not serve, and descriptions come last."""
    found = [
        (bool(names.DESCRIPTION.fullmatch(word)), j)
        for j, (name, column) in enumerate(columns)
        if not (_is_value(name, column) or hints.is_label(name))
        and not (names.LABEL.fullmatch(word := names.key(name)) or word == "y")
        and len(set(_texts(column))) > count / 2
    ]
    return min(found)[1] if found else None


def _data_frame(item: RObject, study: Study, hints: Hints, vectors: Items) -> bool:
    """Columns of numbers are the matrix, unless they are named like annotations; the others describe the rows."""
    (count, ids), id_name = row_names(item), ""
    columns = [(name or "", column) for name, column in item.items()]
    n_numeric = sum(_is_value(*pair) for pair in columns)
    if not (hints.genes_in or hints.columns) and (not n_numeric or len(columns) - n_numeric > max(n_numeric, 10)):
        raise InputError(
            f"only {n_numeric} of its {len(columns)} columns hold numbers, so it looks like annotation. "
            "If they are expression values, give genes_in='rows' or 'columns'"
        )
    unnamed = not isinstance(item.get("rownames" if item.type == "S4" else "row.names"), list)
    if unnamed and (position := _id_column(columns, count, hints)) is not None:
        id_name, column = columns.pop(position)
        ids = _texts(column)
    numeric = [_is_value(*pair) for pair in columns]

    def cells(j: int) -> Any:
        return columns[j][1].value if numeric[j] else _texts(columns[j][1])

    outline = Outline(count, _written(ids), id_name, [name for name, _ in columns], numeric, cells)
    genes_in_rows = _genes_in_rows(outline, vectors, hints)
    is_value = np.array(numeric, dtype=bool) & ~column_fields(outline, genes_in_rows, hints)
    if not is_value.any():
        raise InputError(f"no column holds expression values (it has {listing(outline.header, 6)})")
    numbers, others = (list(compress(columns, chosen)) for chosen in (is_value, ~is_value))
    matrix = _table(numbers, count)
    matrix.attributes |= {"class": RObject("character", ["data.frame"])}
    matrix.attributes["row.names"] = RObject("character", ids) if ids else integers([NA_INTEGER, -count])
    study.add_assays([("X", matrix)], "X")
    _fill(study, genes_in_rows, **{"var" if genes_in_rows else "obs": others})
    return genes_in_rows


def _is_value(name: str, column: RObject) -> bool:
    if column.type == "logical":  # as R reads a column of nothing but NA
        return bool((column.value == NA_INTEGER).all())
    return _is_measured(column) and not (name and _DESCRIPTIVE.fullmatch(name) and _texts(column))


def _texts(column: RObject) -> list[Any]:
    """A column that can hold ids or labels, as text."""
    if _is_measured(column):
        numbers = column.value[column.value == column.value]
        if not (np.isfinite(numbers) & (numbers == numbers.round())).all():
            return []
        return [None if x != x or x == NA_INTEGER else str(int(x)) for x in column.value.tolist()]
    if "factor" in column.classes:
        return [value if isinstance(value, str) else None for value in vector_from_r(column)[0]]
    return column.value if column.type == "character" else []


def _labelled(item: RObject, study: Study, genes_in: str | None) -> None:
    """``list(x, y)``: the length of ``y`` says which way round ``x`` is."""
    fields = dict(item.items())
    study.add_assays([("X", fields.pop("x"))], "X")
    columns, rows = study.parts["X"].shape
    labels = _length(fields["y"])
    if genes_in is None and rows == columns and not set(_GENE_FIELDS) & set(fields):
        raise InputError("its x is square, so y does not show where the genes are. Give genes_in='rows' or 'columns'")
    genes_in = genes_in or ("rows" if labels == columns else "columns")
    n_samples, n_genes = (columns, rows) if genes_in == "rows" else (rows, columns)
    if labels != n_samples:
        raise InputError(f"its y has {labels:,} labels, but x is {rows:,} x {columns:,}. Give one for each sample")
    obs, var, rest = {}, {}, []
    for name, field in fields.items():
        if _length(field) == n_samples and name not in _GENE_FIELDS:
            obs[name] = RObject(field.type, field.value, {k: v for k, v in field.attributes.items() if k != "names"})
        elif _length(field) == n_genes:
            var[name] = field
        else:
            rest.append((name, field))
    gene_axis = "var" if genes_in == "rows" else "obs"
    if "geneid" in var and study.names[gene_axis] is None:
        study.names[gene_axis] = _texts(var["geneid"]) or None
    _fill(study, genes_in == "rows", obs, var)
    study.add_metadata(rest, "list")


def _length(item: Any) -> int:
    try:
        return len(vector_from_r(item)[0]) if item and item.type != "list" else 0
    except Unsupported:
        return 0


def _model_list(item: RObject, study: Study) -> None:
    fields = dict(item.items())
    main, samples = _LISTS[item.kind]
    dim = fields[main].get("dim")
    assays = [name for name, field in fields.items() if is_matrix(field) and np.array_equal(field.get("dim"), dim)]
    study.add_assays([(name, fields.pop(name)) for name in assays], main)
    for axis, name in (("obs", samples), ("var", "genes")):
        study.add_table(axis, fields.pop(name) if is_table(fields.get(name)) else None, name, study.names[axis])
    study.add_metadata(fields.items(), item.kind)
