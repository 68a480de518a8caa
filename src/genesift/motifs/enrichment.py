"""Whether a cluster's promoters carry a motif more often than the promoters they are compared with."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from .._base.errors import check_choice, warn
from .._base.seeds import child_seeds
from .._base.types import Array, Bools, Floats, Ints
from .repeats import Repeats
from .sequences import Markov, Sequences

#: With fewer other promoters than these, a cluster is compared with the next wider background.
MIN_CONTROLS = {"genes": 20, "all": 5}
_SIMULATED = 2000
#: Mean lengths this close count as equal. Matching on a few bases could leave a cluster without any control.
_LENGTH_TOLERANCE = 0.1


def _log_choose(n: int, k: Ints) -> Floats:
    return special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)


def _log_hypergeometric(n_carriers: Ints, n_cluster: int, n_all: int) -> Floats:
    """Motifs x overlaps from 0 to ``n_cluster``: log probabilities, which stay finite far below 1e-308."""
    overlap, carriers = np.arange(n_cluster + 1), n_carriers[:, None]
    ways = _log_choose(n_cluster, overlap) + _log_choose(n_all - n_cluster, carriers - overlap)
    return ways - _log_choose(n_all, carriers)


def _log_tail(log_probabilities: Floats, observed: Ints) -> Floats:
    beyond = np.arange(log_probabilities.shape[1]) >= observed[:, None]
    return np.minimum(special.logsumexp(np.where(beyond, log_probabilities, -np.inf), axis=1), 0)


@dataclass(frozen=True, eq=False)
class Comparison:
    """A cluster and its controls, as positions among the promoters."""

    cluster: Ints
    controls: Ints
    #: Where the controls come from: "genes", "all" or "simulated".
    control: str
    #: The properties in which the two differ, and the members of each that are alike in them.
    matched_on: str
    strata: list[tuple[Ints, Ints]]

    def counts(self, carries: Bools) -> dict[str, Array | int]:
        """The two-by-two table of each row of ``carries`` (motifs x promoters)."""
        overlap = carries[:, self.cluster].sum(axis=1)
        n_carriers = overlap + carries[:, self.controls].sum(axis=1)
        n_background = len(self.cluster) + len(self.controls)
        return {
            "n_overlap": overlap,
            "n_cluster": len(self.cluster),
            "n_carriers": n_carriers,
            "n_background": n_background,
            "fold_enrichment": overlap / len(self.cluster) * n_background / np.maximum(n_carriers, 1),
        }

    def describe(self, carries: Bools, log_p: Floats | float) -> dict[str, object]:
        """The columns that report a test."""
        return dict(self.counts(carries), p_value=np.exp(log_p), control=self.control, matched_on=self.matched_on)

    def plain_log_p(self, carries: Bools) -> Floats:
        """The logarithm of the upper hypergeometric tail."""
        overlap = carries[:, self.cluster].sum(axis=1)
        totals, index = np.unique(overlap + carries[:, self.controls].sum(axis=1), return_inverse=True)
        chance = _log_hypergeometric(totals, len(self.cluster), len(self.cluster) + len(self.controls))
        return _log_tail(chance[index], overlap)

    def log_p(self, carries: Bools) -> Floats:
        """The larger of the plain p-value and the exact one within strata, as a logarithm."""
        plain = self.plain_log_p(carries)
        if not self.strata:
            return plain
        chance = [np.ones(1)] * len(carries)
        for inside, outside in self.strata:
            totals = carries[:, inside].sum(axis=1) + carries[:, outside].sum(axis=1)
            stratum = np.exp(_log_hypergeometric(totals, len(inside), len(inside) + len(outside)))
            chance = [np.convolve(before, row) for before, row in zip(chance, stratum, strict=True)]
        with np.errstate(divide="ignore"):
            return np.maximum(plain, _log_tail(np.log(chance), carries[:, self.cluster].sum(axis=1)))


def _matched(sequences: Sequences, cluster: Ints, controls: Ints, control: str) -> Comparison:
    """Long promoters carry every motif more often, and GC-rich ones every GC-rich motif: compare like with like."""
    from scipy.stats import ks_2samp

    composition = sequences.composition[np.concatenate([cluster, controls])]
    length = composition.sum(axis=1)
    properties = {"length": length, "GC": composition[:, 1:3].sum(axis=1) / np.maximum(length, 1)}
    n = len(cluster)
    if abs(length[:n].mean() - length[n:].mean()) <= _LENGTH_TOLERANCE * length.mean():
        del properties["length"]
    differing = {
        name: values
        for name, values in properties.items()
        if ks_2samp(values[:n], values[n:], method="asymp").pvalue < 0.01
    }
    if not differing:
        return Comparison(cluster, controls, control, "", [])
    n_bins = int(np.clip((len(length) / 15) ** (1 / len(differing)), 2, 20))
    stratum = np.zeros(len(length), dtype=np.int64)
    for values in differing.values():
        edges = np.quantile(values, np.arange(1, n_bins) / n_bins)
        # A value that is an edge, such as the full length of most promoters, gets a bin of its own.
        stratum = stratum * 2 * n_bins + np.searchsorted(edges, values) + np.searchsorted(edges, values, "right")
    strata = [(cluster[stratum[:n] == s], controls[stratum[n:] == s]) for s in np.unique(stratum[:n])]
    return Comparison(cluster, controls, control, ", ".join(differing), strata)


def _controls(pool: Ints, cluster: Ints, copies: Bools) -> Ints:
    """The promoters outside a cluster that are no copies; at least one."""
    others = np.setdiff1d(pool, cluster)
    distinct = others[~copies[others]]
    return distinct if len(distinct) else others[:1]


def comparisons(
    texts: Sequence[str], n_measured: int, clusters: Sequence[Ints], background: str, seed: int | None
) -> tuple[Sequences, Repeats, list[Comparison]]:
    """Choose each cluster's controls, and encode the promoters that are needed.

    The first ``n_measured`` of ``texts`` belong to measured genes. They are the controls, unless ``background`` is
    "all" or too few lie outside the cluster; if all the promoters are too few, sequences are simulated.

    What promoters share counts once. Copies are left out, and a cluster's promoters that repeat part of another
    of its own are stood in for by masked ones, which come last.
    """
    check_choice("background", background, ["genes", "all"])
    sizes = {"genes": n_measured, "all": len(texts)} if background == "genes" else {"all": len(texts)}
    chosen = [
        next((name for name, size in sizes.items() if size - len(cluster) >= MIN_CONTROLS[name]), "simulated")
        for cluster in clusters
    ]
    real = list(texts if "all" in chosen else texts[:n_measured])
    simulated = []
    if "simulated" in chosen:
        warn(
            "There are hardly any promoters outside the cluster, so it is compared with simulated sequences, and "
            "motifs common to all promoters count too. Give the promoters of other genes as well."
        )
        lengths = np.resize([len(text) for text in texts[:n_measured]], _SIMULATED)
        # A child seed: promoters that the user simulated from the same seed must not come back as their own controls.
        rng = np.random.default_rng(child_seeds(seed, 1))
        simulated = Markov.fit(Sequences.encode(texts)).simulate(lengths, rng)
    sequences = Sequences.encode(real + simulated)
    pools = {name: np.arange(size) for name, size in sizes.items()} | {"simulated": len(real) + np.arange(_SIMULATED)}
    repeats = Repeats.of(sequences)
    counted: list[Ints] = []
    stand_ins: list[str] = []
    for cluster in clusters:
        own = Repeats.of(sequences.take(cluster))
        partial = np.flatnonzero((own.shares > 0) & ~own.copies)
        counted.append(np.append(cluster[own.shares == 0], len(sequences) + len(stand_ins) + np.arange(len(partial))))
        stand_ins += map(own.masked, partial.tolist())
    if stand_ins:
        sequences = Sequences.encode(real + simulated + stand_ins)
    return (
        sequences,
        repeats,
        [
            _matched(sequences, members, _controls(pools[name], cluster, repeats.copies), name)
            for members, cluster, name in zip(counted, clusters, chosen, strict=True)
        ],
    )
