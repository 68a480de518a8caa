"""``convert`` and ``predict``: one file in, one file out."""

import re
import tempfile
from pathlib import Path
from typing import Any

import click
import pandas as pd

from .. import get, io, tl
from .._base.errors import InputError
from .._base.files import earlier_folder, scratch_folder, would_lose
from .._base.log import logger
from ..io.sources import refuse_overwrite, suffix
from ..study.columns import Groupby, columns_of
from ..tl._tool import declared
from ._data import forget_results, load
from ._export import is_table, tidy_tables
from ._folder import move_together


def convert_file(
    source: Path,
    target: Path,
    layer: str | None,
    groupby: str | None,
    r_class: str | None,
    spreadsheet: bool,
    **read: Any,
) -> None:
    """Read a file and write it in the format that the new name asks for."""
    refuse_overwrite([target], [source, read["samples"], read["genes"]])
    adata = load(source, groupby, **read)
    if layer is not None and suffix(target) not in (".tsv", ".csv", ".txt", ".gct"):
        raise InputError(f"{target.name} keeps every layer. Leave --layer out.")
    options: dict[str, Any] = {} if r_class is None else {"r_class": r_class}
    io.write(adata, target, layer=layer, groupby=groupby, spreadsheet=spreadsheet, **options)


def _model_file(model: Path) -> Path:
    if not model.is_dir():
        return model
    for tool in "fit_signature", "shrunken_centroids", "stam":
        if (name := declared(tool).model_file) and (model / name).is_file():
            return model / name
    raise InputError(f"{model} holds no model. Give a .genesift file, or a folder that 'genesift run' wrote.")


def predict_file(
    model: Path,
    file: Path,
    out: Path | None,
    groupby: Groupby | None,
    groups: str | None,
    align: str,
    layer: str | None,
    **read: Any,
) -> None:
    """Call the samples of a file. A model of molecular symptoms also says which of them drove each call."""
    from ..io.models import load_model
    from ..report.transfer_words import how_called

    model = _model_file(model)
    if out is not None and not is_table(out):
        if out.suffix and not out.is_dir():
            raise InputError(f"--out is {out}. Give a .tsv or .csv file, or a folder.")
        out = out / "predictions.tsv"
    drivers = None if out is None else out.with_name(f"{out.stem}.drivers{''.join(out.suffixes[-1:])}")
    refuse_overwrite(filter(None, [out, drivers]), [model, file, read["samples"], read["genes"]])
    fitted = load_model(model)
    adata = load(file, groupby, **read)
    forget_results(adata, columns_of(groupby))
    tl.predict(adata, fitted, groupby=groupby, groups=groups, align=align, layer=layer)
    calls = get.table(adata, "predict")
    if "classes" in get.summary(adata, "predict"):
        logger.info(how_called(get.summary(adata, "predict")))
        _log_calls(calls, model)
    else:
        from ..report.answer import in_plain_words

        logger.info("\n".join(in_plain_words(adata)[groupby is None :]))
    if out is None or drivers is None:
        with tempfile.TemporaryDirectory() as scratch:
            io.write_table(calls, Path(scratch, "calls.tsv"))
            click.echo(Path(scratch, "calls.tsv").read_bytes(), nl=False)
    else:
        explained = "drivers" in get.table_names(adata, "predict")
        _write_calls(calls, out, tidy_tables(adata, "predict")["drivers"] if explained else None, drivers)


def _log_calls(calls: pd.DataFrame, model: Path) -> None:
    counts = calls["predicted"].value_counts(sort=False)
    logger.info("Called with %s: %s", model.name, ", ".join(f"{name} ({n:,})" for name, n in counts.items()))
    if "label" in calls:
        known = calls.dropna(subset="label")
        right = (known["label"].astype(str) == known["predicted"].astype(str)).sum()
        logger.info("%d of %d labelled samples are called correctly.", right, len(known))


def _holds_drivers(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return {b"sample", b"term", b"contribution"} <= set(re.findall(rb"\w+", stream.readline(1000)))


def _write_calls(calls: pd.DataFrame, out: Path, drivers: pd.DataFrame | None, beside: Path) -> None:
    """Write both tables or neither. The user never named the second, so what stands there is at most moved aside."""
    out.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(out.parent) as scratch:
        io.write_table(calls, scratch / out.name)
        written = [out]
        if drivers is None:
            in_the_way = _holds_drivers(beside)  # they would pass for those of the new calls
        else:
            io.write_table(drivers, scratch / beside.name, index=False)
            written.append(beside)
            in_the_way = would_lose(scratch / beside.name, beside)
        aside = earlier_folder(out.parent)
        away = [(beside, aside / beside.name)] if in_the_way else []
        move_together([*away, *((scratch / file.name, file) for file in written)])
    if in_the_way:
        logger.warning("Moved the earlier %s to %s.", beside.name, aside)
    logger.info("Wrote %s", " and ".join(map(str, written)))
