"""Terms, their relations and their genes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from .._base.errors import InputError, listing, warn
from .._base.log import logger
from .._base.types import Array, Bools, Ints, Record
from .genes import Genes
from .matching import Found, match_genes

_SHORT_NAMESPACES = {"bp": "biological_process", "mf": "molecular_function", "cc": "cellular_component"}


def incidence(rows: Ints, columns: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    """A boolean CSR array that is true at the given places, which may repeat."""
    places = rows.astype(np.int32), columns.astype(np.int32)
    return sparse.csr_array((np.ones(len(rows), dtype=bool), places), shape=shape)


def _depths(ids: Array, edges: Ints) -> Ints:
    """The longest path from each term up to a root. A cycle is refused."""
    depth = np.zeros(len(ids), dtype=np.int64)
    waiting = edges
    while len(waiting):
        unsettled = np.zeros(len(ids), dtype=bool)
        unsettled[waiting[:, 0]] = True
        depth += unsettled
        remaining = waiting[unsettled[waiting[:, 1]]]
        if len(remaining) == len(waiting):
            raise _cycle_error(ids, dict(remaining.tolist()))
        waiting = remaining
    return depth


def _cycle_error(ids: Array, parent_of: dict[int, int]) -> InputError:
    visited: dict[int, int] = {}
    term = next(iter(parent_of))
    while term not in visited:
        visited[term] = len(visited)
        term = parent_of[term]
    cycle = [*list(visited)[visited[term] :], term]
    return InputError(
        f"The ontology has a cycle, each term a child of the next: {listing(ids[cycle])}. "
        "Remove one of these is_a or part_of relations; go-basic.obo has no cycle."
    )


@dataclass(frozen=True, eq=False, repr=False)
class Ontology:
    """Terms, the ``is_a`` and ``part_of`` relations between them, and the genes annotated to them.

    Get one from :func:`genesift.datasets.human_go`, :func:`genesift.read_ontology`, :meth:`from_tables` or
    :meth:`from_sets`. It never changes. Parents come before their children.

    Attributes
    ----------
    ids, names, namespaces
        One entry for each term.
    depth
        The length of the longest path from each term to a root.
    edges, relations
        Rows of (child, parent) positions, and the kind of each.
    annotations
        A boolean sparse array, terms x genes, of the direct annotations.
    replaced
        For each alternative or obsolete id, the ids that took its place.
    release
        The ontology's release date, where it is known.

    Examples
    --------
    >>> go = gs.Ontology.from_tables(
    ...     {"T:1": "cell cycle", "T:2": "mitosis"}, [("T:2", "T:1")], {"T:1": ["CDK2"], "T:2": ["PLK1"]}
    ... )
    >>> go.genes_of("cell cycle")
    ['CDK2', 'PLK1']
    >>> go.match(["plk1", "ACTB"]).propagated.toarray().tolist()
    [[True, False], [True, False]]
    """

    ids: Array
    names: Array
    namespaces: Array
    depth: Ints
    edges: Ints
    relations: Array
    genes: Genes
    annotations: sparse.csr_array
    replaced: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    release: str = ""

    @classmethod
    def from_arrays(
        cls,
        ids: ArrayLike,
        names: ArrayLike,
        namespaces: ArrayLike,
        edges: Ints,
        relations: ArrayLike,
        replaced: Mapping[str, tuple[str, ...]] | None = None,
        release: str = "",
    ) -> "Ontology":
        """Order terms given in any order, with edges between their positions. They have no genes yet."""
        ids, names, namespaces, relations = (np.asarray(x, dtype=object) for x in (ids, names, namespaces, relations))
        depth = _depths(ids, edges)
        by_id = np.argsort(ids, kind="stable")
        order = by_id[np.argsort(depth[by_id], kind="stable")]
        edges = np.argsort(order)[edges]
        distinct = np.unique(edges[:, 0] * len(ids) + edges[:, 1], return_index=True)[1]
        terms = ids[order], names[order], namespaces[order], depth[order]
        nothing = sparse.csr_array((len(ids), 0), dtype=bool)
        return cls(*terms, edges[distinct], relations[distinct], Genes.named([])[0], nothing, replaced or {}, release)

    @classmethod
    def from_tables(
        cls,
        terms: Mapping[str, str] | Iterable[str],
        edges: Iterable[tuple[str, str]],
        annotations: Mapping[str, Iterable[object]],
    ) -> "Ontology":
        """Build an ontology from term ids (or ids and names), (child, parent) pairs, and each term's genes."""
        names = dict(terms) if isinstance(terms, Mapping) else {term: term for term in terms}
        ids = pd.Index(list(map(str, names)), dtype=object)
        ends = np.array([str(term) for edge in edges for term in edge], dtype=object)
        positions = ids.get_indexer(ends)
        if (positions < 0).any():
            raise InputError(f"The edges name unknown terms: {listing(ends[positions < 0])}. Add them to the terms.")
        members = {}
        for term, genes in annotations.items():
            if isinstance(genes, str) or not isinstance(genes, Iterable):
                raise InputError(f"Gene set {term!r} is {genes!r}. Give a list of genes for each set.")
            members[str(term)] = list(genes)
        pairs = positions.reshape(-1, 2)
        graph = cls.from_arrays(ids, list(map(str, names.values())), [""] * len(ids), pairs, ["is_a"] * len(pairs))
        known, codes = Genes.named([gene for genes in members.values() for gene in genes])
        sizes = np.array([len(genes) for genes in members.values()], dtype=np.int64)
        return graph.annotate(known, codes, np.repeat(np.array(list(members), dtype=object), sizes))

    @classmethod
    def from_sets(cls, sets: Mapping[str, Iterable[object]]) -> "Ontology":
        """Build a flat collection from the name and the genes of each set."""
        return cls.from_tables(list(sets), [], sets)

    def annotate(self, genes: Genes, codes: Ints, term_ids: Array, source: str = "The annotations") -> "Ontology":
        """These terms with other genes: gene ``codes[i]`` belongs to ``term_ids[i]``, or to what replaced that."""
        entries, distinct = pd.factorize(np.asarray(term_ids, dtype=object)[codes >= 0])
        if not len(distinct):
            raise InputError(f"{source}: no gene is annotated to any term. Give at least one gene and its term.")
        targets = [(index, term) for index, name in enumerate(distinct) for term in self._current(name)]
        if not targets:
            raise InputError(
                f"{source}: none of the terms is in the ontology. They look like {listing(distinct, 3)}, and the "
                f"ontology's like {listing(self.ids[:3])}. Give the ontology that the annotations refer to."
            )
        given, terms = np.array(targets).T
        lost = np.setdiff1d(np.arange(len(distinct)), given)
        if len(lost):
            warn(
                f"{source}: left out {np.isin(entries, lost).sum():,} of {len(entries):,} annotations, to terms that "
                f"the ontology lacks or marks obsolete without a replacement: {listing(distinct[lost], 3)}."
            )
        renaming = incidence(terms, given, (len(self), len(distinct)))
        annotations = renaming @ incidence(entries, codes[codes >= 0], (len(distinct), len(genes)))
        return replace(self, genes=genes, annotations=annotations.sorted_indices())

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        release = f", release {self.release}" if self.release else ""
        return f"Ontology({len(self):,} terms, {np.count_nonzero(self.annotated):,} genes{release})"

    def __deepcopy__(self, memo: object) -> "Ontology":
        return self

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Send no caches to other processes."""
        return Ontology, tuple(getattr(self, name) for name in self.__dataclass_fields__)

    @property
    def roots(self) -> Ints:
        """The positions of the terms that have no parent."""
        return np.flatnonzero(self.depth == 0)

    @property
    def terms(self) -> pd.DataFrame:
        """A table of the terms, with their numbers of genes after propagation."""
        columns = {"name": self.names, "namespace": self.namespaces, "depth": self.depth}
        return pd.DataFrame(columns | {"n_genes": self.propagated.sum(axis=1)}, pd.Index(self.ids, name="term"))

    @cached_property
    def annotated(self) -> Bools:
        """Whether each gene has a term."""
        return np.bincount(self.annotations.indices, minlength=len(self.genes)) > 0

    @cached_property
    def ancestors(self) -> sparse.csr_array:
        """A boolean CSR array, terms x terms, in which each row marks the term and all those above it."""
        parents = incidence(self.edges[:, 0], self.edges[:, 1], (len(self), len(self)))
        itself = sparse.eye_array(len(self), dtype=bool, format="csr")
        ends = np.cumsum(np.bincount(self.depth))
        found = itself[: ends[0]]
        for start, stop in zip(ends[:-1], ends[1:], strict=True):  # noqa: RUF007
            found = sparse.vstack([found, parents[start:stop, :start] @ found + itself[start:stop]], format="csr")
        return found

    @cached_property
    def propagated(self) -> sparse.csc_array:
        """A boolean CSC array, terms x genes, in which each gene is in its own terms and in all those above them."""
        return (self.annotations.T.tocsr() @ self.ancestors).T

    @cached_property
    def _positions(self) -> dict[str, int]:
        return dict(zip(self.ids.tolist(), range(len(self)), strict=True))

    def _current(self, term: str) -> list[int]:
        ids = [term] if term in self._positions else self.replaced.get(term, ())
        return [self._positions[name] for name in ids if name in self._positions]

    def position(self, term: str, what: str = "term") -> int:
        """Find a term by its id, an alternative id, or its name in any letter case."""
        text = str(term).strip()
        if found := self._current(text) or self._current(text.upper()):
            return found[0]
        names, wanted = [name.lower() for name in self.names], text.lower()
        if wanted in names:
            return names.index(wanted)
        close = get_close_matches(wanted, [name for name in names if name[:2] == wanted[:2]], n=1, cutoff=0.8)
        hint = f" Did you mean {self.names[names.index(close[0])]!r}?" if close else ""
        raise InputError(
            f"Unknown {what} {term!r}.{hint} Give the id or name of a current term; those at the top of this "
            f"ontology are {listing(self.names[self.roots], 5)}."
        )

    def genes_of(self, term: str) -> list[str]:
        """The genes of a term and of all those below it."""
        return sorted(self.genes.symbols[self.propagated[[self.position(term)]].nonzero()[1]])

    @cached_property
    def _parts(self) -> dict[str, "Ontology"]:
        return {}

    def under(self, root: str | None = None) -> "Ontology":
        """A term and all those below it, or a namespace (``"BP"``, ``"MF"`` and ``"CC"`` will do).

        The default is biological_process, or everything if there is no such namespace.
        """
        name = "biological_process" if root is None else str(root)
        if name not in self._parts:
            namespace = name.strip().lower().replace(" ", "_")
            kept = (self.namespaces == name) | (self.namespaces == _SHORT_NAMESPACES.get(namespace, namespace))
            if not kept.any():
                if root is None:
                    return self
                kept = self.ancestors[:, [self.position(name, "root")]].toarray().ravel()
            self._parts[name] = self if kept.all() else self._subset(kept)
        return self._parts[name]

    def _subset(self, kept: Bools) -> "Ontology":
        inside = kept[self.edges].all(axis=1)
        edges = (np.cumsum(kept) - 1)[self.edges[inside]]
        terms = self.ids[kept], self.names[kept], self.namespaces[kept]
        part = self.from_arrays(*terms, edges, self.relations[inside], self.replaced, self.release)
        rows = [self._positions[term] for term in part.ids]
        return replace(part, genes=self.genes, annotations=self.annotations[rows])

    def match(self, gene_ids: Iterable[object]) -> "GeneMatch":
        """Find measured genes, given one id for each: of any kind that the annotations have, in any letter case.

        Ids may repeat, as for the probes of one gene, or be missing. Next to no match is an error, and so are the
        ids of another species than the annotations'. Joined ids, such as ``TP53|7157``, match by their best part.
        """
        found = match_genes(self.genes, gene_ids)
        match = _match_of(self, found)
        if not match.annotated.any():
            roots = listing(self.names[self.roots], 3)
            raise InputError(f"None of the measured genes is annotated under {roots}. Choose a root higher up.")
        logger.debug("%d of %d %s ids have a term.", match.annotated.sum(), len(match.ids), match.kind)
        return match


@dataclass(frozen=True, eq=False)
class GeneMatch:
    """The columns of a data set, matched to the genes of an ontology."""

    ontology: Ontology
    #: Each column's id as text, the position of its gene or -1, and the kind of id that matched most.
    ids: Array
    genes: Ints
    kind: str

    @cached_property
    def annotated(self) -> Bools:
        """Whether each column has a term."""
        return np.append(self.ontology.annotated, False)[self.genes]

    @property
    def coverage(self) -> float:
        """The share of the columns that have a term."""
        return float(self.annotated.mean())

    @property
    def symbols(self) -> Array:
        """Each column's gene symbol, or else its id."""
        return np.where(self.genes >= 0, self.ontology.genes.symbols[self.genes], self.ids)

    @property
    def summary(self) -> Record:
        """The figures that every result records about its ontology."""
        return {
            "ontology_release": self.ontology.release,
            "species": self.ontology.genes.species,
            "by_name": self.ontology.genes.by_name,
            "id_kind": self.kind,
            "n_ids": len(self.ids),
            "n_annotated": int(self.annotated.sum()),
            "coverage": self.coverage,
        }

    @cached_property
    def direct(self) -> sparse.csr_array:
        """A boolean CSR array, terms x columns, of the direct annotations."""
        return self._by_column(self.ontology.annotations)

    @cached_property
    def propagated(self) -> sparse.csr_array:
        """A boolean CSR array, terms x columns, of the annotations to each term and to those below it."""
        return self._by_column(self.ontology.propagated)

    def _by_column(self, by_gene: sparse.sparray) -> sparse.csr_array:
        matched = np.flatnonzero(self.genes >= 0).astype(np.int32)
        taken = by_gene.tocsc()[:, self.genes[matched]].tocsr()
        return sparse.csr_array((taken.data, matched[taken.indices], taken.indptr), (taken.shape[0], len(self.genes)))


@lru_cache(maxsize=2)
def _match_of(ontology: Ontology, found: Found) -> GeneMatch:
    """The same ids give the same object, so that what is worked out from it serves every fold."""
    return GeneMatch(ontology, found.ids, found.genes, found.kind)
