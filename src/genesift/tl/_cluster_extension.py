"""Core clusters and their extension."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.errors import InputError, check_choice, warn
from .._base.types import Bools, Floats
from ..clusters.extension import extend
from ..get import _results
from ..get._results import Result
from ._cluster_inputs import SLOTS, Clustering, annotations, cluster_codes, clustering, marks, named, recorded_members
from ._cluster_quality import default_stability
from ._tool import tool


def _motif_results(adata: AnnData) -> list[str]:
    return [key for key, kind in _results.results(adata).items() if kind in ("find_motifs", "scan_motifs")]


def _carriers(adata: AnnData, axis: str, motif: str) -> Bools:
    """The objects marked in a column, or the genes that carry a stored motif."""
    frame = annotations(adata, axis)
    stored = {}
    if motif not in frame and axis == "genes":
        from ._promoters import carriers

        stored = {name: marked for key in _motif_results(adata) for name, marked in carriers(adata, key).items()}
    check_choice("motif or True/False column", motif, [*stored, *frame.columns])
    return stored[motif].to_numpy(dtype=bool) if stored else marks(frame, motif, "column")


def _own_motifs(adata: AnnData, key: str, groupby: str) -> dict[str, str]:
    """Each cluster's most significant motif in a result, where it has one."""
    if _results.params(adata, key).get("groupby") != groupby:
        raise InputError(f"Result {key!r} is not about the clusters in {groupby!r}. Run it on them, or name one motif.")
    table = _results.table(adata, key)
    best = table[table["q_value"] <= 0.05].sort_values("p_value", kind="stable").drop_duplicates("cluster")
    return dict(zip(best["cluster"], best["motif"], strict=True))


def _allowed(adata: AnnData, given: Clustering, motif: str | Mapping[Any, str] | None) -> Bools:
    """Which objects may join which clusters."""
    allowed = np.ones((len(given.codes), len(given.names)), bool)
    if isinstance(motif, str) and motif in _motif_results(adata):
        motif, allowed = _own_motifs(adata, motif, given.params["groupby"]), ~allowed
    wanted = dict.fromkeys(given.names, motif) if isinstance(motif, str) else motif or {}
    for name, each in wanted.items():
        check_choice("cluster in motif:", str(name), given.names)
        allowed[:, given.names == str(name)] = _carriers(adata, given.objects.axis, each)[given.objects.rows, None]
    return allowed


def _stability(adata: AnnData, groupby: str, axis: str, key: str) -> Floats | None:
    """Each object's stability, if the result ``key`` is about these clusters."""
    if _results.results(adata).get(key) != "cluster_stability":
        return None
    record = recorded_members(adata, key, axis, cluster_codes(adata, groupby, axis)[1])
    return None if record is None else np.append(record[0]["stability"], np.nan)[record[1]]


@tool("cores and their extension", "Extending the stable cores", "clusters")
def extend_clusters(
    adata: AnnData,
    groupby: str = "cluster",
    *,
    motif: str | Mapping[Any, str] | None = None,
    min_stability: float = 0.7,
    min_correlation: float = 0.8,
    max_q: float = 0.05,
    stability: str | None = None,
    axis: str | None = None,
    preprocess: str | None = "auto",
    layer: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    key_added: str = "extend_clusters",
    copy: bool = False,
) -> Result:
    """Reduce each cluster to its stable core, then extend that with the genes that follow its mean profile.

    Every gene outside the cores is a candidate, clustered or not, and joins the core that it follows best.

    Parameters
    ----------
    groupby
        Any column of labels in ``var`` or ``obs``. If both have it, ``axis`` chooses; the default is genes.
    motif
        What a gene must also carry to join: a True/False column of ``var``, or the name of a motif of
        :func:`find_motifs` or :func:`scan_motifs`. A dict gives one for each of some clusters. The key of such a
        result, as in ``motif="find_motifs"``, gives each cluster its own best motif, and extends none that lacks one.
    min_stability
        The share of noise replicas in which a core gene stays in its cluster.
    min_correlation, max_q
        The least Pearson correlation with the core's profile, and its largest corrected p-value.
    stability
        The key of a :func:`cluster_stability` result for these clusters. By default that function's own key;
        without such a result, stability is computed with its defaults.

    Returns
    -------
    None, or the copy. Writes the categorical ``var[key_added]`` (``obs`` for samples) and the tables ``members``
    (index gene; cluster, role: core or extension, original_cluster, stability, correlation, q_value) and
    ``clusters`` (cluster, size, n_core, n_extension, and n_new, those that were not in the cluster before).

    Examples
    --------
    >>> adata = gs.datasets.leukemia()[:, :500].copy()
    >>> gs.tl.cluster(adata, 3, standardize=True)
    >>> gs.tl.cluster_stability(adata, n_replicas=10)
    >>> gs.tl.extend_clusters(adata, min_correlation=0.5)
    >>> sorted(set(gs.get.table(adata, "extend_clusters")["role"]))
    ['core', 'extension']
    """
    limits = {"min_stability": min_stability, "min_correlation": min_correlation, "max_q": max_q}
    for name, value in limits.items():
        if not 0 <= value <= 1:
            raise InputError(f"{name} is {value!r}. Give a number from 0 to 1.")
    given = clustering(adata, groupby, axis, whole=True, layer=layer, preprocess=preprocess)
    found, names, codes = given.objects, given.names, given.codes
    allowed = _allowed(adata, given, motif)
    stable = _stability(adata, groupby, found.axis, stability or "cluster_stability")
    if stable is None:
        if stability is not None:
            raise InputError(
                f"stability is {stability!r}, which is no result on {groupby!r}. Run gs.tl.cluster_stability."
            )
        stable = default_stability(
            clustering(adata, groupby, axis, layer=layer, preprocess=preprocess, method=None), random_state, n_jobs
        )
    stable = stable[found.rows]
    core = np.where(stable >= min_stability, codes, -1)
    if core.max() < 0:
        warn(f"No cluster of {groupby!r} has a core: the largest stability is {np.nanmax(stable):.2f}.")
    profiles = found.profiles if found.axis == "genes" else found.profiles.centred()
    result = extend(profiles.values, core, allowed, min_correlation, max_q)

    new = result.pop("code").to_numpy()
    columns = {
        "cluster": named(names, new),
        "role": np.where(core >= 0, "core", "extension"),
        "original_cluster": named(names, codes),
    }
    members = found.table({**columns, "stability": stable, **result}).dropna(subset="cluster")
    groups = {"size": codes >= 0, "n_core": core >= 0, "n_extension": core < 0, "n_new": new != codes}
    counts = {
        name: np.bincount((codes if name == "size" else new)[among] + 1, minlength=len(names) + 1)[1:]
        for name, among in groups.items()
    }
    tables = {"members": members, "clusters": pd.DataFrame({"cluster": names, **counts})}
    params = {**given.params, **limits, "motif": motif, "stability": stability, "random_state": random_state}
    summary = {"n_core": counts["n_core"].sum(), "n_extension": counts["n_extension"].sum(), **found.summary}
    return Result(tables, params, summary, columns={SLOTS[found.axis]: {key_added: found.labels(names, new)}})
