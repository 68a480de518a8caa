"""Model files: a zip archive of JSON and plain arrays. Loading one runs no code from it."""

import io
import json
import zipfile
from pathlib import Path
from typing import IO

from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from ... import __version__
from ..._base.errors import InputError
from ..._base.files import atomic_path
from ..._base.types import FilePath
from ._codec import Encoder, UnknownClassError, decode
from ._migrations import migrated

__all__ = ["load_model", "model_from_bytes", "model_to_bytes", "save_model"]

FORMAT = "genesift model"
FORMAT_VERSION = 2
#: The most that a model may unpack to.
MAX_BYTES = 1 << 30
_MANIFEST = "model.json"


def model_to_bytes(model: BaseEstimator) -> bytes:
    """The contents of a model file. The same model always gives the same bytes."""
    last = model[-1] if isinstance(model, Pipeline) else model
    if not isinstance(last, BaseEstimator):
        raise InputError(f"model is a {type(last).__name__}. Give a fitted estimator, such as gs.get.model returns.")
    if not hasattr(last, "n_features_in_"):
        raise InputError(f"This {type(last).__name__} is not fitted yet. Call fit before saving it.")
    encoder = Encoder()
    header = {"format": FORMAT, "format_version": FORMAT_VERSION, "genesift_version": __version__}
    members = {_MANIFEST: json.dumps(header | {"model": encoder.encode(model, "The model")}).encode()}
    members |= {f"blocks/{number}": data for data, number in encoder.blocks.items()}
    _check_size(sum(map(len, members.values())), "The model", "Fit it on fewer genes.")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return buffer.getvalue()


def _check_size(size: int, source: str, remedy: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{source} takes {size:,} bytes, and a model file may hold {MAX_BYTES:,}. {remedy}")


def _unpack(archive: zipfile.ZipFile, source: str) -> BaseEstimator:
    sizes = {member.filename: member.file_size for member in archive.infolist()}
    remedy = "Give a file that gs.save_model wrote."
    _check_size(sum(sizes.values()), source, remedy)
    manifest = json.loads(archive.read(_MANIFEST))
    if manifest["format"] != FORMAT:
        raise ValueError("another program's format")
    writer = f"genesift {manifest['genesift_version']}"
    if manifest["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{source} has model format version {manifest['format_version']}, from {writer}, and this genesift "
            f"reads up to version {FORMAT_VERSION}. Upgrade genesift."
        )
    unpacked = 0

    def block(number: int) -> bytes:
        nonlocal unpacked
        unpacked += sizes[f"blocks/{number}"]  # a block may be used many times
        _check_size(unpacked, source, remedy)
        return archive.read(f"blocks/{number}")

    try:
        model = decode(migrated(manifest["model"], manifest["format_version"]), block)
    except UnknownClassError as error:
        raise InputError(
            f"{source}, from {writer}, holds a {str(error)!r}, which is not one of the classes that this genesift "
            f"loads. Upgrade genesift if the file is newer. {remedy}"
        ) from None
    if not isinstance(model, BaseEstimator):
        raise ValueError("it holds no estimator")
    return model


def _load(file: IO[bytes], source: str) -> BaseEstimator:
    try:
        with zipfile.ZipFile(file) as archive:
            return _unpack(archive, source)
    except (InputError, ImportError):
        raise
    except Exception as error:  # zipfile, json, NumPy and pandas each report damage in several ways
        raise InputError(
            f"{source} is damaged, or is not a genesift model ({type(error).__name__}: {error}). "
            "Copy it again, or write it anew with gs.save_model. Pickles are never opened."
        ) from error


def model_from_bytes(data: bytes, source_description: str) -> BaseEstimator:
    """Rebuild a model from :func:`model_to_bytes`. Errors begin with the description."""
    return _load(io.BytesIO(data), source_description)


def save_model(model: BaseEstimator, path: FilePath) -> None:
    """Save a fitted model, with its preprocessing, in a versioned format without pickle.

    Parameters
    ----------
    model
        One of genesift's estimators, a step of ``gs.pp``, or a scikit-learn ``Pipeline`` of those.
        An ontology, and a splitter given as ``cv``, are saved as None: predicting needs neither.
    path
        Any file name. An existing file is replaced only once the new one is complete.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> model = gs.GeneSelector("ttest", n_genes=5).fit(gs.get.expression(adata), adata.obs["mll"])
    >>> gs.save_model(model, "mll.genesift")
    """
    data = model_to_bytes(model)
    try:
        with atomic_path(path) as draft:
            draft.write_bytes(data)
    except OSError as error:
        raise InputError(f"Cannot write the model to {path}: {error.strerror}. Choose another path.") from error


def load_model(path: FilePath) -> BaseEstimator:
    """Load a model that :func:`save_model` wrote. A damaged or newer file raises an ``InputError``.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> model = gs.GeneSelector("ttest", n_genes=5).fit(gs.get.expression(adata), adata.obs["mll"])
    >>> gs.save_model(model, "mll.genesift")
    >>> gs.load_model("mll.genesift").n_genes
    5
    """
    try:
        with Path(path).expanduser().open("rb") as file:
            return _load(file, str(path))
    except OSError as error:
        raise InputError(f"Cannot open the model {path}: {error.strerror}. Check the path.") from error
