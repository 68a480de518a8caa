"""``gs.write``: choose the writer by the extension."""

from pathlib import Path
from typing import Any

from anndata import AnnData

from .._base.errors import GenesiftError, InputError, check_choice
from .._base.log import logger
from .._base.types import FilePath, Matrix
from ..study.matrix import as_matrix
from ._inputs import check_not_input
from .delimited import write_matrix
from .gct import cls_beside, write_gct
from .h5ad import write_h5ad, write_zarr
from .sources import R_SUFFIXES, suffix

_TEXT = (".tsv", ".csv", ".txt", ".gct")


def _matrix(adata: AnnData, layer: str | None) -> Matrix:
    if layer is not None:
        check_choice("layer", layer, [name for name in adata.layers if name is not None])
    elif adata.X is None:
        raise InputError("adata.X is empty. Name the layer to write, with layer=.")
    return as_matrix(adata.X if layer is None else adata.layers[layer])


def write(
    adata: AnnData,
    path: FilePath,
    *,
    layer: str | None = None,
    groupby: str | None = None,
    spreadsheet: bool = False,
    overwrite_input: bool = False,
    **r_options: Any,
) -> None:
    """Write an AnnData in the format that the extension names.

    The file appears only once it is whole, and ``adata`` is not changed.

    Parameters
    ----------
    adata
        The data.
    path
        Ends in ``.h5ad``, ``.zarr``, ``.rds``, ``.rda`` or ``.RData``, which keep the annotations; or in ``.gct``,
        ``.tsv``, ``.csv`` or ``.txt``, with genes in rows and optionally ``.gz``.
    layer
        For the text formats and R files: the layer to write in place of ``X``.
    groupby
        For the text formats: a column of ``obs``. A table gets it as a row of labels, and a GCT as a CLS file.
    spreadsheet
        For a table: also guard ids that a spreadsheet would rewrite, such as ``SEPT9``. Formulas always are.
    overwrite_input
        Allow ``path`` to be a file that :func:`read` made ``adata`` from.
    **r_options
        For R files: passed to ``genesift.io.r.write_r``.

    Notes
    -----
    - The draft lies in a hidden ``.genesift-*`` folder beside the file. If the process is killed, the next write to
      that place removes the folder, except on a file system without locks.
    - A GCT is written as 1.2 with ``groupby``, and else as 1.3 if 1.2 would lose annotations. Its CLS file overwrites
      nothing: another file of that name moves to ``earlier-1/``, with a warning.
    - Copies and subsets remember their inputs too, in ``uns["genesift_sources"]``. It holds no path, and is not
      written.
    - h5ad and zarr get plain string arrays under any pandas, as R's readers need. Dates and mixed columns become text,
      text with gaps becomes categorical, and ``/`` in a name becomes ``_``.

    Examples
    --------
    >>> from anndata import AnnData
    >>> adata = AnnData(pd.DataFrame({"TP53": [1.5, 2.0]}, index=["a", "b"]))
    >>> adata.obs["status"] = ["ill", "well"]
    >>> gs.write(adata, "values.gct", groupby="status")
    >>> list(gs.read("values.gct", samples="values.cls").obs["class"])
    ['ill', 'well']
    """
    if not isinstance(adata, AnnData):
        raise InputError(f"adata is a {type(adata).__name__}. Give an AnnData; gs.io.write_table writes a DataFrame.")
    target = Path(path).expanduser()
    ending = suffix(target) if suffix(target) in _TEXT else target.suffix.lower()
    check_choice(f"extension of {path}:", ending, [".h5ad", ".zarr", *_TEXT, *R_SUFFIXES])
    if r_options and ending not in R_SUFFIXES:
        raise InputError(f"{next(iter(r_options))} is not an option for {ending} files. Leave it out.")
    if target.is_dir() and not (ending == ".zarr" and {".zgroup", "zarr.json"} & {p.name for p in target.iterdir()}):
        raise InputError(f"{path} is a folder, and not a zarr store to replace. Choose another name.")
    if groupby is not None:
        check_choice("groupby", groupby, list(adata.obs.columns))
    outputs = [target, cls_beside(target)] if ending == ".gct" and groupby is not None else [target]
    for output in () if overwrite_input else outputs:
        check_not_input(adata, output)
    try:
        if ending in R_SUFFIXES:
            from .r import write_r

            write_r(adata, target, layer=layer, **r_options)
        elif ending == ".gct":
            write_gct(_matrix(adata, layer), adata.obs, adata.var, target, groupby)
        elif ending in _TEXT:
            labels = adata.obs[[] if groupby is None else [groupby]]
            write_matrix(_matrix(adata, layer), labels, adata.var_names, target, spreadsheet)
            if adata.obs.shape[1] > labels.shape[1] or adata.var.shape[1]:
                logger.info("A table leaves out the annotations; .h5ad, .gct and .rds keep them")
        else:
            (write_h5ad if ending == ".h5ad" else write_zarr)(adata, target)
    except GenesiftError:
        raise
    except Exception as error:
        cause = " ".join([str(error), *getattr(error, "__notes__", [])]).replace("\n", " ")
        raise InputError(
            f"{path} could not be written ({cause}). An earlier file of that name is unchanged."
        ) from error
    logger.info("Wrote %s: %s samples x %s genes", target.name, f"{adata.n_obs:,}", f"{adata.n_vars:,}")
