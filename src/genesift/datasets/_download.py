"""The current Gene Ontology, downloaded once and cached."""

import hashlib
import time
from collections.abc import Iterable
from functools import lru_cache
from http import HTTPStatus
from pathlib import Path

from .._base.errors import InputError, listing
from .._base.files import atomic_path
from .._base.log import logger
from .._base.types import FilePath
from ..ontology import Ontology
from ..ontology.species import SPECIES

CURRENT = "https://current.geneontology.org"
_OBO = "go-basic.obo"
_CANDIDAS = "CANAL", "CANCO", "CANDC", "CANGB", "CANPA", "CANTI", "CLALU", "DEBHA", "LODEL", "PICGU"
#: The files of ``annotations/gaf`` that replaced each file of ``annotations`` in June 2026, by the Consortium's
#: table: https://github.com/geneontology/pipeline-from-goa/blob/main/docs/annotations-mapping.md
_SUCCESSORS = {
    "cgd": [f"{code}-mod" for code in _CANDIDAS],
    "dictybase": ["DICDI-mod"],
    "ecocyc": ["ECOLI-mod"],
    "fb": ["DROME-mod"],
    "genedb_lmajor": ["LEIMA-uniprot"],
    "genedb_pfalciparum": ["PLAF7-uniprot"],
    "genedb_tbrucei": ["TRYB2-uniprot"],
    "goa_chicken": ["CHICK-uniprot"],
    "goa_cow": ["BOVIN-uniprot"],
    "goa_dog": ["CANLF-uniprot"],
    "goa_human": ["HUMAN-uniprot"],
    "goa_pig": ["PIG-uniprot"],
    "japonicusdb": ["SCHJY-mod"],
    "mgi": ["MOUSE-mod"],
    "pombase": ["SCHPO-mod"],
    "pseudocap": ["PSEAE-uniprot"],
    "rgd": ["RAT-mod"],
    "sgd": ["YEAST-mod"],
    "sgn": ["SOLLC-uniprot"],
    "tair": ["ARATH-mod"],
    "wb": ["CAEEL-mod"],
    "xenbase": ["XENLA-mod", "XENTR-mod"],
    "zfin": ["DANRE-mod"],
}
#: The Consortium's storage answers 403 for a file that is not there.
_ABSENT = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
#: Seconds to wait before each attempt at a file.
_PAUSES = (0, 0.5, 2, 4)


class _MissingFileError(InputError):
    """The server answered that it has no such file."""


def _fetch(url: str) -> bytes:
    """A file's contents. A lost connection, a transfer cut short and a server's error are tried again."""
    import requests

    logger.info("Downloading %s.", url)
    for pause in _PAUSES:
        time.sleep(pause)
        try:
            response = requests.get(url, timeout=60)
        except (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError):
            cause = "the connection failed or was lost. Check the network and any proxy"
            continue
        except requests.RequestException as error:
            raise InputError(f"Could not download {url} ({error}). Check url.") from error
        if response.ok:
            return response.content
        if response.status_code in _ABSENT:
            raise _MissingFileError(f"{url} (HTTP {response.status_code})")
        cause = f"the server answered HTTP {response.status_code}. Try again later"
    raise InputError(
        f"Could not download {url} in {len(_PAUSES)} attempts: {cause}, or give local files to gs.read_ontology."
    )


def _fetch_any(url: str, layouts: list[list[str]], remedy: str) -> bytes:
    """The files of the first layout that the server has, end to end, which is how gzip files are joined."""
    missing = []
    for paths in layouts:
        try:
            return b"".join(_fetch(f"{url}/{path}") for path in paths)
        except _MissingFileError as error:
            missing.append(str(error))
    raise InputError(f"Could not download: the server has no such file as {' or '.join(missing)}. {remedy}")


def _annotation_layouts(name: str) -> list[list[str]]:
    """Where a release may keep these annotations: as since June 2026, or as before."""
    if name in _SUCCESSORS:
        current = [_SUCCESSORS[name]]
    else:
        current = [[name]] if "-" in name else [[f"{name.upper()}-mod"], [f"{name.upper()}-uniprot"]]
    layouts = [[f"annotations/gaf/{file}.gaf.gz" for file in files] for files in current]
    return [*layouts, [f"annotations/{name}.gaf.gz"]]


def _file_name(species: str) -> str:
    """The name under which a species' annotations are cached, whichever of its names is given."""
    name = SPECIES[species.lower()].file if species.lower() in SPECIES else species
    if not name.replace("-", "_").isidentifier():
        raise InputError(f"species is {species!r}. Choose from {listing(SPECIES, 20)}, or name an annotation file.")
    return next((old for old, files in _SUCCESSORS.items() if files == [name]), name)


def _folder(name: str, url: str, cache_dir: FilePath | None) -> Path:
    """Each species keeps its own copy of the terms, so that they are always of its annotations' release."""
    from platformdirs import user_cache_path

    cache = user_cache_path("genesift") if cache_dir is None else Path(cache_dir).expanduser()
    return cache / f"{name}-{hashlib.sha256(url.encode()).hexdigest()[:8]}"


def download_go(
    species: str = "human",
    *,
    refresh: bool = False,
    cache_dir: FilePath | None = None,
    url: str = CURRENT,
    evidence: str | Iterable[str] | None = None,
    exclude_evidence: str | Iterable[str] | None = None,
    taxon: int | str | None = None,
    root: str | None = None,
) -> Ontology:
    """Download the current Gene Ontology with a species' annotations. Later calls read the cached files.

    Once they are in the default cache, the tools use them by themselves for data of that species.

    Parameters
    ----------
    species
        human, mouse, rat, zebrafish, fly, worm, yeast, fission_yeast, arabidopsis, chicken, cow, dog or pig; or the
        name of any of the Consortium's annotation files, such as "XENTR-mod" or, as it was, "dictybase".
    refresh
        Download again. The cached files stay unless the new ones are whole and readable.
    cache_dir
        By default, ``genesift`` in the user's cache folder.
    url
        A mirror, or a dated release such as ``https://release.geneontology.org/2024-01-17``.
    evidence, exclude_evidence, taxon, root
        As for :func:`genesift.read_ontology`.

    Notes
    -----
    It asks for the layout in use since June 2026 (``annotations/gaf/MOUSE-mod.gaf.gz``) and then the earlier one
    (``annotations/mgi.gaf.gz``), so dated releases work too. The tools prefer a cached current release, and else take
    the one fetched last; they do not look in a ``cache_dir`` of your own.

    A lost connection, a transfer cut short and a server's error are tried four times. HTTP 403, 404 and 410 are
    reported as a missing file. ``taxon=`` picks one species from a file of several, such as ``"xenbase"``.

    Examples
    --------
    >>> go = gs.datasets.download_go("mouse", exclude_evidence="IEA")  # doctest: +SKIP
    """
    from ..io.ontology import Filters, annotated, read_gaf, read_obo

    name, url = _file_name(species), url.rstrip("/")
    folder, gaf = _folder(name, url, cache_dir), f"{name}.gaf.gz"
    if refresh or not ((folder / _OBO).exists() and (folder / gaf).exists()):
        remedy = f"Check url and the species; known names are {listing(SPECIES, 20)}."
        with atomic_path(folder) as draft:
            draft.mkdir()
            (draft / gaf).write_bytes(_fetch_any(url, _annotation_layouts(name), remedy))
            (draft / _OBO).write_bytes(_fetch_any(url, [[f"ontology/{_OBO}"]], "Check url."))
            terms, rows = read_obo(draft / _OBO), read_gaf(draft / gaf)
    else:
        terms, rows = read_obo(folder / _OBO), read_gaf(folder / gaf)
    ontology = annotated(terms, rows, str(folder / gaf), Filters(evidence, exclude_evidence, taxon))
    return ontology if root is None else ontology.under(root)


@lru_cache(maxsize=2)
def _read_cached(gaf: Path, species: str, _written: float) -> Ontology:
    from ..io.ontology import Filters, annotated, read_gaf, read_obo

    rows = read_gaf(gaf)
    taxon = next((taxon for taxon in rows.taxa() if taxon in SPECIES[species].taxa), None)
    return annotated(read_obo(gaf.with_name(_OBO)), rows, str(gaf), Filters(None, None, taxon))


def cached_go(species: str) -> Ontology | None:
    """A known species' annotations from the default cache: the current release, or else the one fetched last."""
    name = SPECIES[species].file
    current = _folder(name, CURRENT, None)
    files = list(current.parent.glob(f"{name}-*/{name}.gaf.gz"))
    if not files:
        return None
    gaf = max(files, key=lambda file: (file.parent == current, file.stat().st_mtime))
    return _read_cached(gaf, species, gaf.stat().st_mtime)
