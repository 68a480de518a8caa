"""Motif matrices in MEME, JASPAR, HOMER and TRANSFAC format. What Biopython's parsers would pass over is checked."""

import re
from io import StringIO
from pathlib import Path

import numpy as np
from Bio import motifs

from .._base.errors import InputError
from .._base.types import FilePath, Floats
from ..motifs.matrix import BASES, Motif, is_word
from .sources import read_text, reading

#: Biopython needs a background, which MEME's format makes optional and scanning here does not use.
_MEME_HEADER = "MEME version 4\nALPHABET= ACGT\nBackground letter frequencies\nA 0.25 C 0.25 G 0.25 T 0.25\n\n"
#: Biopython rounds probabilities to whole sites, so it is told of this many.
_SITES = 1_000_000


def _parse(text: str, kind: str) -> list[motifs.Motif]:
    return list(motifs.parse(StringIO(text), kind, strict=False))


def _motif(name: str, parsed: motifs.Motif) -> Motif:
    return Motif(name, np.array([parsed.counts[base] for base in BASES], dtype=np.float64).T)


def _meme(text: str) -> list[Motif]:
    if (alphabet := re.search(r"^ALPHABET= *(\S+)", text, re.M)) and alphabet[1] not in ("ACGT", "ACGU"):
        raise InputError(f"Its alphabet is {alphabet[1]}. Give DNA motifs.")
    found = []
    for block in re.split(r"^MOTIF\b", text, flags=re.M)[1:]:
        words = block.partition("\n")[0].split()
        name = " ".join(words[:1] if words[1:2] == ["width"] else words[:2])
        matrix = re.search(r"^letter-probability matrix:?(.*)\n((?:[-+.\d].*\n)+)", block, re.M)
        if matrix is None:
            raise InputError(f"Motif {name!r} has no letter-probability matrix. Export the motifs again.")
        rows = matrix[2].split("\n--")[0].splitlines()  # MEME's own output rules a line under the matrix
        (parsed,) = _parse(
            f"{_MEME_HEADER}MOTIF m\nletter-probability matrix: nsites= {_SITES}\n" + "\n".join(rows), "minimal"
        )
        declared = re.search(r"\bw= *(\d+)", matrix[1])
        width = int(declared[1]) if declared else len(rows)
        if len(rows) != width or parsed.length != width:
            raise InputError(f"Motif {name!r} does not have {width} rows of four numbers. Export the motifs again.")
        shares = _motif(name, parsed).counts / _SITES
        if np.abs(shares.sum(axis=1) - 1).max() > 0.05:
            raise InputError(f"A row of motif {name!r} does not add up to 1. Give probabilities.")
        found.append(Motif(name, shares))
    return found


def _transfac(text: str) -> list[Motif]:
    if not text.rstrip().endswith("//"):
        raise InputError("Its last TRANSFAC record does not end with '//', so it may be cut short. Export it again.")
    return [
        _motif(parsed.get("ID") or parsed.get("NA") or parsed.get("AC") or f"motif {number}", parsed)
        for number, parsed in enumerate(_parse(text, "transfac"), 1)
    ]


def _by_position(title: str, rows: list[str]) -> Floats | None:
    """The matrix, if it has a row for each position as HOMER's has, and not one for each base as JASPAR's."""
    if not rows or not all(re.fullmatch(r"([\d.][-+\d.eE]*\s+){4}", f"{row} ") for row in rows):
        return None
    matrix = np.array([row.split() for row in rows], dtype=np.float64)
    consensus, *others = title.split("\t")
    if others and is_word(consensus) and len(consensus) == len(rows):  # HOMER's title starts with the consensus
        return matrix
    rows_add_up, columns_add_up = (np.allclose(matrix.sum(axis=axis), 1, atol=0.02) for axis in (1, 0))
    if rows_add_up and columns_add_up and not np.allclose(matrix, matrix.T):
        raise InputError(
            f"Motif {title!r} could have its four positions as rows or as columns. Give it HOMER's title (the "
            "consensus, a tab and a name), or start its rows with A, C, G and T."
        )
    return matrix if rows_add_up else None


def _titled(text: str, default_name: str) -> list[Motif]:
    """JASPAR's and HOMER's records, which start with ``>``."""
    found = []
    for record in re.split(r"^(?=>)", text if text.startswith(">") else f">\n{text}", flags=re.M)[1:]:
        title, *rows = record.splitlines()
        name = " ".join(title[1:].split()[:2]) or default_name
        if (matrix := _by_position(title[1:], rows)) is not None:
            found.append(Motif(title.split("\t")[1] if "\t" in title else name, matrix))
            continue
        if len(rows) != 4:
            raise InputError(
                f"Motif {name!r} has {len(rows)} rows, where JASPAR has one for each of A, C, G and T. "
                "Give a MEME, JASPAR, HOMER or TRANSFAC file."
            )
        rows = [re.sub(r"^([ACGT])[\s:|]+([^[]*)$", r"\1 [\2]", row) for row in rows]
        found.append(_motif(name, _parse("\n".join([">m", *rows]), "jaspar")[0]))
    return found


def read_motifs(path: FilePath) -> list[Motif]:
    """Read DNA motifs from a MEME, JASPAR (also bare ``.pfm``), HOMER or TRANSFAC file, whatever its extension.

    Returns
    -------
    Motifs, each with ``name``, ``consensus``, and ``counts`` and ``probabilities`` as positions x ``ACGT``.
    The counts of a MEME or HOMER motif are its probabilities.

    Notes
    -----
    A bare matrix of four rows and four columns has positions as rows under HOMER's title, or if only its rows add up to
    1. Where the columns do too, it is refused; otherwise the rows are A, C, G and T.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("m.jaspar").write_text(">M1 demo\\nA [9 0 0]\\nC [0 9 1]\\nG [0 0 8]\\nT [0 0 0]\\n")
    >>> [(motif.name, motif.consensus) for motif in gs.io.read_motifs("m.jaspar")]
    [('M1 demo', 'ACG')]
    """
    with reading(path, "MEME, JASPAR, HOMER or TRANSFAC motifs"):
        lines = (line.strip() for line in read_text(path).splitlines())
        text = "".join(f"{line}\n" for line in lines if line and not line.startswith("#"))
        if re.search(r"^(MEME version|MOTIF\b)", text, re.M):
            found = _meme(text)
        elif re.search(r"^P[O0]\s", text, re.M):
            found = _transfac(text)
        else:
            found = _titled(text, Path(path).stem)
        if not found:
            raise InputError("It holds no motif. Export the motifs again.")
    return found
