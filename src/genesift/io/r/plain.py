"""Expression data outside Bioconductor's containers: matrices, data frames and the usual lists."""

import re
from typing import Any

import numpy as np
from anndata import AnnData

from ..._base.errors import InputError, check_choice
from .from_r import Study, container_class, container_to_anndata
from .matrices import is_matrix
from .objects import NA_INTEGER, Losses, RObject, Unsupported, integers, named_list
from .tables import is_table, row_names
from .vectors import vector_from_r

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


def object_to_anndata(item: RObject, lost: Losses, genes_in: str | None = None) -> AnnData:
    """Convert any object that holds expression data. Errors complete the sentence "Cannot read x: ..."."""
    check_choice("genes_in", genes_in, [None, "rows", "columns"])
    if container_class(item):
        return container_to_anndata(item, lost)
    study = Study(lost)
    if is_table(item):
        _data_frame(item, study, genes_in)
    elif is_matrix(item):
        _fill(study, item, genes_in)
    elif item.kind in _LISTS:
        _model_list(item, study)
    else:
        _labelled(item, study, genes_in)
    return study.finish()


def _table(columns: Any, count: int) -> RObject:
    table = named_list(columns)
    table.attributes["row.names"] = RObject("character", [""] * count)
    return table


def _fill(study: Study, matrix: RObject | None, genes_in: str | None, obs: Any = (), var: Any = ()) -> None:
    """Add a matrix, unless it is there already, and the columns that describe its samples and genes."""
    if matrix:
        study.add_assays([("X", matrix)], "X")
    del study.notes["X"]["name"]
    study.notes["X"].pop("table", None)
    if genes_in == "columns":
        values = study.parts["X"].T
        study.parts["X"] = values.tocsr() if hasattr(values, "tocsr") else np.ascontiguousarray(values)
        study.names = {"obs": study.names["var"], "var": study.names["obs"]}
        study.notes["X"].pop("axes", None)
    for axis, columns, count in zip(("obs", "var"), (obs, var), study.parts["X"].shape, strict=True):
        study.add_table(axis, _table(columns, count), "the table's", study.names[axis])


def _data_frame(item: RObject, study: Study, genes_in: str | None) -> None:
    """Columns of numbers are the matrix; the others describe the rows."""
    count, names = row_names(item)
    is_value = [_is_value(name, column) for name, column in item.items()]
    numbers = [pair for pair, wanted in zip(item.items(), is_value, strict=True) if wanted]
    others = [pair for pair, wanted in zip(item.items(), is_value, strict=True) if not wanted]
    if genes_in is None and (not numbers or len(others) > max(len(numbers), 10)):
        raise InputError(
            f"only {len(numbers)} of its {len(is_value)} columns hold numbers, so it looks like annotation. "
            "If they are expression values, give genes_in='rows' or 'columns'"
        )
    texts = [(name, _texts(column)) for name, column in others]
    unnamed = not isinstance(item.get("rownames" if item.type == "S4" else "row.names"), list)
    if unnamed and texts and len(set(texts[0][1])) > count / 2:  # the ids are in the first column of text
        names = texts.pop(0)[1]
        del others[0]
    if genes_in is None:
        has_label = any(values and len(set(values)) <= count / 2 for _, values in texts)
        genes_in = "columns" if has_label and len(numbers) > count else "rows"
    matrix = _table(numbers, count)
    matrix.attributes |= {"class": RObject("character", ["data.frame"])}
    matrix.attributes["row.names"] = RObject("character", names) if names else integers([NA_INTEGER, -count])
    _fill(study, matrix, genes_in, **{"obs" if genes_in == "columns" else "var": others})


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
    _fill(study, None, genes_in, obs, var)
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
