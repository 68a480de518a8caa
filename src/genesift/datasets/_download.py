"""The current Gene Ontology, downloaded once and cached."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from .._base.errors import InputError, listing
from .._base.files import atomic_path
from .._base.log import logger
from .._base.types import FilePath
from ..ontology import Ontology

#: The name of the Gene Ontology Consortium's annotation file for each species.
_SPECIES = {
    "human": "goa_human",
    "mouse": "mgi",
    "rat": "rgd",
    "zebrafish": "zfin",
    "fly": "fb",
    "worm": "wb",
    "yeast": "sgd",
    "fission_yeast": "pombase",
    "arabidopsis": "tair",
    "chicken": "goa_chicken",
    "cow": "goa_cow",
    "dog": "goa_dog",
    "pig": "goa_pig",
}


def _download(url: str, target: Path) -> None:
    import pooch

    logger.info("Downloading %s.", url)
    try:
        pooch.HTTPDownloader(timeout=60, chunk_size=1 << 16)(url, str(target), None)
    except OSError as error:
        raise InputError(
            f"Could not download {url} ({error}). Check the connection and the species (known names are "
            f"{listing(_SPECIES, 20)}), or give local files to gs.read_ontology."
        ) from error


def download_go(
    species: str = "human",
    *,
    refresh: bool = False,
    cache_dir: FilePath | None = None,
    url: str = "https://current.geneontology.org",
    **options: int | str | Iterable[str] | None,
) -> Ontology:
    """Download the current Gene Ontology with a species' annotations. Later calls read the cached files.

    Parameters
    ----------
    species
        human, mouse, rat, zebrafish, fly, worm, yeast, fission_yeast, arabidopsis, chicken, cow, dog or pig; or the
        name of any of the Consortium's annotation files, such as "dictybase".
    refresh
        Download again. The cached files stay unless the new ones are whole and readable.
    cache_dir
        By default, ``genesift`` in the user's cache folder.
    url
        A mirror, or a dated release such as ``https://release.geneontology.org/2024-01-17``.
    options
        ``evidence``, ``exclude_evidence``, ``taxon`` and ``root``, as for :func:`genesift.read_ontology`.

    Examples
    --------
    >>> go = gs.datasets.download_go("mouse", exclude_evidence="IEA")  # doctest: +SKIP
    """
    import pooch

    from ..io.ontology import read_ontology

    name, url = _SPECIES.get(species.lower(), species), url.rstrip("/")
    if not name.replace("-", "_").isidentifier():
        raise InputError(f"species is {species!r}. Choose from {listing(_SPECIES, 20)}, or name an annotation file.")
    # Each species keeps its own copy of the terms, so that they are always of its annotations' release.
    cache = Path(pooch.os_cache("genesift") if cache_dir is None else cache_dir).expanduser()
    folder = cache / f"{name}-{hashlib.sha256(url.encode()).hexdigest()[:8]}"
    files = {"go-basic.obo": "ontology", f"{name}.gaf.gz": "annotations"}
    if refresh or not all((folder / file).exists() for file in files):
        with atomic_path(folder) as draft:
            draft.mkdir()
            for file, part in reversed(files.items()):
                _download(f"{url}/{part}/{file}", draft / file)
            whole = read_ontology(*(draft / file for file in files))
        if not options:
            return whole
    return read_ontology(*(folder / file for file in files), **options)  # type: ignore[arg-type]
