"""Promoter sequences: read from FASTA, or cut from a genome by a GFF3 or GTF annotation."""

import re
from collections.abc import Iterator
from io import StringIO
from typing import NamedTuple
from urllib.parse import unquote

from .._base.errors import InputError, check_choice, check_count, listing, warn
from .._base.types import FilePath
from .sources import read_text, reading

_NOT_DNA = str.maketrans("", "", "ACGTRYSWKMBDHVNXacgtryswkmbdhvnx-.")
#: What BioMart writes in place of a sequence, without its space.
_UNAVAILABLE = "Sequenceunavailable"
_ID_ATTRIBUTES = ("gene_id", "ID", "Name")


def _records(path: FilePath) -> Iterator[tuple[str, str, str]]:
    """Yield each FASTA record's name, whole title and sequence."""
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    text = read_text(path).lstrip()
    if not text.startswith(">"):
        raise InputError("It is not FASTA: the first line must start with '>' and a name.")
    for title, sequence in SimpleFastaParser(StringIO(text, newline=None)):
        if not title.strip():
            raise InputError("A sequence has no name. Put one after each '>'.")
        name = title.split()[0]
        if sequence != _UNAVAILABLE and (foreign := sequence.translate(_NOT_DNA)):
            raise InputError(f"Sequence {name!r} holds {listing(sorted(set(foreign)), 5)}. Give DNA sequences.")
        yield name, title, "" if sequence == _UNAVAILABLE else sequence


def read_promoters(path: FilePath) -> dict[str, str]:
    """Read a FASTA file of promoters, which may be compressed.

    Returns
    -------
    Each sequence in upper case, under the first word of its title. Empty records are left out.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("up.fa").write_text(">CLN2 G1 cyclin\\nttACGCGT\\nNNaa\\n")
    >>> gs.io.read_promoters("up.fa")
    {'CLN2': 'TTACGCGTNNAA'}
    """
    promoters: dict[str, str] = {}
    with reading(path, "FASTA"):
        for name, _, sequence in _records(path):
            if sequence and promoters.setdefault(name, sequence.upper()) != sequence.upper():
                raise InputError(f"It has different sequences named {name!r}. Keep one promoter for each gene.")
        if not promoters:
            raise InputError("It holds names but no sequence. Export the promoters again.")
    return promoters


class _Gene(NamedTuple):
    name: str
    chromosome: str
    start: int
    end: int
    strand: str


def _name(attributes: str, keys: tuple[str, ...]) -> str | None:
    for key in keys:
        if found := re.search(rf'(?:^|;)\s*{re.escape(key)}(?:=| +")([^;"]+)', attributes):
            return re.sub("^gene[:-]", "", unquote(found[1].strip()))
    return None


def _genes(path: FilePath, feature: str, keys: tuple[str, ...]) -> list[_Gene]:
    genes, features = [], set()
    with reading(path, "GFF"):
        for number, line in enumerate(StringIO(read_text(path), newline=None), 1):
            if line.startswith(("##FASTA", ">")):
                break
            if line.startswith(("#", "track ", "browser ")) or not line.strip():
                continue
            fields = line.split("\t")
            if len(fields) < 9:
                raise InputError(f"Line {number:,} has {len(fields)} tab-separated fields, not 9. Give GFF3 or GTF.")
            features.add(fields[2])
            if fields[2] == feature and fields[6] in ("+", "-") and (name := _name(fields[8], keys)):
                genes.append(_Gene(name, fields[0], int(fields[3]), int(fields[4]), fields[6]))
        check_choice("feature", feature, sorted(features))
        if not genes:
            raise InputError(f"No {feature!r} has a strand and one of {listing(keys)}. Name another attribute.")
    return genes


def _plain_chromosome(name: str) -> str:
    plain = name.lower().removeprefix("chr")
    return "mt" if plain in ("m", "mito", "mitochondrion") else plain


def _chromosomes(path: FilePath) -> tuple[dict[str, str], dict[str, str]]:
    """Sequences by name, and by the other spellings that annotations use."""
    named: dict[str, str] = {}
    spelt: dict[str, str] = {}
    with reading(path, "FASTA"):
        for name, title, sequence in _records(path):
            if name in named:
                raise InputError(f"It has two sequences named {name!r}. Give each chromosome once.")
            named[name] = sequence
            for other in (name, *re.findall(r"\[(?:chromosome|location)=([^]]+)]", title)):
                spelt.setdefault(_plain_chromosome(other), sequence)
    return named, spelt


def cut_promoters(
    genome: FilePath, gff: FilePath, length: int = 800, *, feature: str = "gene", attribute: str | None = None
) -> dict[str, str]:
    """Cut the bases upstream of each gene, on its own strand. Neighbouring genes are not trimmed away.

    Parameters
    ----------
    genome, gff
        A FASTA file and its GFF3 or GTF annotation; both may be compressed. ``chrI`` matches ``I``.
    length
        Bases to take; fewer near the end of a chromosome.
    feature
        The kind of row to use. Rows that share a name, such as a gene's ``CDS``, count from the first of them.
    attribute
        The attribute that names a gene. By default ``gene_id``, else ``ID``, else ``Name``.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("genome.fa").write_text(">chrI\\nAACGCGTATGCCC\\n")
    >>> _ = Path("genes.gff").write_text("chrI\\t.\\tgene\\t8\\t13\\t.\\t+\\t.\\tID=g1\\n")
    >>> gs.io.cut_promoters("genome.fa", "genes.gff", length=6)
    {'g1': 'ACGCGT'}
    """
    from Bio.Seq import reverse_complement

    length = check_count("length", length)
    spans: dict[str, _Gene] = {}
    scattered = set()
    for gene in _genes(gff, feature, (attribute,) if attribute else _ID_ATTRIBUTES):
        first = spans.setdefault(gene.name, gene)
        if (first.chromosome, first.strand) == (gene.chromosome, gene.strand):
            spans[gene.name] = first._replace(start=min(first.start, gene.start), end=max(first.end, gene.end))
        else:
            scattered.add(gene.name)
    named, spelt = _chromosomes(genome)
    promoters, unplaced = {}, []
    for name, chromosome, start, end, strand in spans.values():
        sequence = named.get(chromosome) or spelt.get(_plain_chromosome(chromosome))
        if sequence is None:
            unplaced.append(chromosome)
        elif not 1 <= start <= min(end, len(sequence)):
            raise InputError(
                f"{gff} puts {name!r} at {start:,}-{end:,} of {chromosome!r}, which has {len(sequence):,} bases in "
                f"{genome}. Give a genome and an annotation of the same assembly."
            )
        elif strand == "+":
            promoters[name] = sequence[max(start - 1 - length, 0) : start - 1].upper()
        else:
            promoters[name] = reverse_complement(sequence[end : end + length].upper())
    missing = listing(dict.fromkeys(unplaced), 4)
    if not promoters:
        raise InputError(f"{gff} names the chromosomes {missing}, but {genome} has {listing(named, 4)}. Rename them.")
    if unplaced:
        warn(f"Left out {len(unplaced):,} genes on {missing}, which {genome} lacks.")
    if scattered:
        warn(f"{gff} has {listing(sorted(scattered), 4)} in several places; the first was used.")
    return {name: sequence for name, sequence in promoters.items() if sequence}
