"""The words of gene descriptions or abstracts, as gene sets."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

from .._base.errors import InputError
from .._base.types import Floats
from .enrichment import Clusters
from .genes import Genes
from .graph import Ontology

#: Two or more letters or digits, not all of them digits.
_WORD = r"\b(?!\d+\b)\w\w+"


@dataclass(frozen=True, eq=False)
class Words:
    """Each word as a flat term, and how often each gene's text has it (genes x terms)."""

    ontology: Ontology
    counts: sparse.csr_matrix

    def tfidf(self, clusters: Clusters, table: pd.DataFrame) -> Floats:
        """For each row of an enrichment, the word's mean TF-IDF weight over the cluster's genes."""
        weights = TfidfTransformer().fit_transform(self.counts[clusters.background])
        sums = (clusters.probes.sign() @ weights).toarray()
        rows = pd.Index(clusters.labels).get_indexer(table["cluster"])
        return sums[rows, pd.Index(self.ontology.ids).get_indexer(table["term"])] / table["n_cluster"].to_numpy()


def _counter(vocabulary: Iterable[str] | None) -> CountVectorizer:
    if vocabulary is None:
        return CountVectorizer(token_pattern=_WORD, stop_words="english")
    split = CountVectorizer(token_pattern=r"\w+").build_analyzer()
    phrases = sorted({" ".join(split(str(phrase))) for phrase in vocabulary} - {""})
    longest = max((phrase.count(" ") for phrase in phrases), default=0) + 1
    return CountVectorizer(token_pattern=r"\w+", ngram_range=(1, longest), vocabulary=phrases)


def words_of(texts: pd.Series, vocabulary: Iterable[str] | None = None) -> Words:
    """Count the words of texts indexed by gene. A gene may have several; a repeated one counts once."""
    texts = texts.dropna().astype(str)
    texts = texts[texts.str.strip() != ""]
    genes, codes = Genes.named(texts.index)
    documents: list[dict[str, None]] = [{} for _ in range(len(genes))]
    for code, text in zip(codes[codes >= 0], texts[codes >= 0], strict=True):
        documents[code][text] = None
    counter = _counter(vocabulary)
    try:
        counts = counter.fit_transform(" _ ".join(document) for document in documents)
    except ValueError:  # no word at all
        counts = None
    if counts is None or not counts.nnz:
        wanted = "usable word" if vocabulary is None else "word of the vocabulary"
        raise InputError(f"The {len(texts):,} texts hold no {wanted}. Give gene descriptions or abstracts.")
    words = counter.get_feature_names_out()  # sorted, as an ontology's terms are
    flat = Ontology.from_arrays(words, words, [""] * len(words), np.empty((0, 2), dtype=np.int64), [])
    return Words(replace(flat, genes=genes, annotations=sparse.csr_array(counts.T, dtype=bool)), counts)
