import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import genesift as gs

COUNTS = np.array([[8, 1, 1, 0], [0, 7, 0, 3], [0, 0, 10, 0]])
MEME = """MEME version 5

MOTIF m1
letter-probability matrix: alength= 4 w= 3 nsites= 1 E= 0

 0.8 0.1 0.1 0.0
 0.0 0.7 0.0 0.3
 0.0 0.0 1.0 0.0
"""
JASPAR = ">m1\nA [ 8 0 0 ]\nC [ 1 7 0 ]\nG [ 1 0 10 ]\nT [ 0 3 0 ]\n"
TRANSFAC = "ID  m1\nXX\nP0  A C G T\n01  8 1 1 0 A\n02  0 7 0 3 C\n03  0 0 10 0 G\nXX\n//\n"
GENOME = ">chr1 first\nAAAACCCCggggTTTTACGT\n>2\nGATTACAGAT\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="m1.txt"):
        (tmp_path / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        MEME,
        MEME + "-" * 40 + "\nTime 0.1 secs.\n",
        JASPAR,
        JASPAR.replace("[", "").replace("]", ""),
        "8 0 0\n1 7 0\n1 0 10\n0 3 0",
        TRANSFAC,
    ],
)
@pytest.mark.parametrize("windows", [False, True])
def test_every_motif_format_gives_the_same_matrix(saved, text, windows):
    (motif,) = gs.io.read_motifs(saved("\ufeff" + text.replace("\n", "\r\n") + "\r\n" if windows else text))
    assert (motif.name, motif.consensus) == ("m1", "ACG")
    np.testing.assert_allclose(motif.probabilities, COUNTS / 10)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Dear colleague,\nhere are the motifs.",
        ">gene\nACGTACGT\n",
        "MEME version 4\n",
        MEME[: MEME.index(" 0.0 0.0 1.0")],
        MEME.replace("0.7", "x"),
        MEME.replace("0.7", "7"),
        MEME.replace("0.7 0.0", "0.7"),
        MEME.replace("0.7 0.0", "0.9 -0.2"),
        MEME.replace("MOTIF m1", "MOTIF m0\nMOTIF m1"),
        MEME.replace("MOTIF", "ALPHABET= ACDEFGHIKLMNPQRSTVWY\nMOTIF"),
        JASPAR + ">m2\nA [ 1 2 ]\n",
        JASPAR.replace("1 7 0", "1 7"),
        JASPAR.replace("7", "nan"),
        JASPAR.replace("10", "0"),
        JASPAR.replace("G [", "A ["),
        TRANSFAC + TRANSFAC[:40],
        TRANSFAC.replace("0 7 0 3 C", "0 7"),
    ],
)
def test_a_malformed_motif_file_is_named(saved, text):
    with pytest.raises(gs.InputError, match=r"m1\.txt"):
        gs.io.read_motifs(saved(text))


def test_public_motif_files(shared):
    sizes = {"macisaac_yeast.v1.meme": 124, "scpd_matrix.meme": 24, "minimal_test.meme": 3, "MA0056.1.transfac": 1}
    assert {name: len(gs.io.read_motifs(shared / "motifs" / name)) for name in sizes} == sizes
    (reb1,) = gs.io.read_motifs(shared / "motifs/REB1.pfm")
    np.testing.assert_array_equal(reb1.counts, np.loadtxt(shared / "motifs/REB1.pfm").T)


@given(
    st.dictionaries(st.text("abAB1-.", min_size=1), st.text("ACGTNacgtn", min_size=1), min_size=1),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["up.fa", "up.fa.gz"]),
)
def test_fasta_round_trip(tmp_path_factory, promoters, newline, name):
    text = "".join(f">{gene} note\n{dna[:7]}\n{dna[7:]}\n" for gene, dna in promoters.items()).replace("\n", newline)
    path = tmp_path_factory.mktemp("fasta") / name
    path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    assert gs.io.read_promoters(path) == {gene: dna.upper() for gene, dna in promoters.items()}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gene,value\na,1\n", "not FASTA"),
        (">p\nMEFLQ\n", "Give DNA"),
        (">a\nACGT\n>a\nTTTT\n", "different sequences named 'a'"),
        (">\nACGT\n", "no name"),
        (">a\nSequence unavailable\n", "no sequence"),
    ],
)
def test_bad_fasta(saved, text, message):
    with pytest.raises(gs.InputError, match=rf"up\.fa.*{message}"):
        gs.io.read_promoters(saved(text, "up.fa"))


def gff(*rows):
    return "##gff-version 3\n" + "".join(f"{c}\t.\t{f}\t{a}\t{b}\t.\t{s}\t.\t{x}\n" for c, f, a, b, s, x in rows)


def test_cutting_on_both_strands_and_at_the_ends(saved):
    annotation = gff(
        ("1", "gene", 11, 14, "+", "ID=gene:plus%2C1"),
        ("1", "gene", 2, 6, "-", "Name=x;ID=minus"),
        ("chr2", "gene", 3, 5, "+", 'gene_id "near_start"; gene_name "y";'),
        ("chr2", "gene", 3, 8, "-", "ID=near_end"),
        ("chr2", "gene", 1, 8, "+", "ID=at_start"),
        ("plasmid", "gene", 5, 8, "+", "ID=elsewhere"),
    )
    with pytest.warns(gs.GenesiftWarning, match="plasmid"):
        cut = gs.io.cut_promoters(saved(GENOME, "g.fa.gz"), saved(annotation + "##FASTA\n>1\nAC\n", "a.gff.gz"), 5)
    assert cut == {"plus,1": "CCCGG", "minus": "CCCGG", "near_start": "GA", "near_end": "AT"}


def test_a_genes_pieces_count_from_the_first(saved):
    annotation = saved(gff(("1", "CDS", 2, 4, "-", "Parent=g"), ("1", "CDS", 10, 14, "-", "Parent=g")), "a.gff")
    assert gs.io.cut_promoters(saved(GENOME), annotation, 4, feature="CDS", attribute="Parent") == {"g": "GTAA"}


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        (gff(("X", "gene", 5, 8, "+", "ID=g")), "'X'.*'chr1'"),
        (gff(("1", "gene", 50, 80, "+", "ID=g")), "same assembly"),
        (gff(("1", "exon", 5, 8, "+", "ID=g")), "Choose from 'exon'"),
        (gff(("1", "gene", "five", 8, "+", "ID=g")), "cannot be read as GFF"),
        ("1\t5\t8\tg\n", "not 9"),
    ],
)
def test_bad_annotation(saved, annotation, message):
    with pytest.raises(gs.InputError, match=message):
        gs.io.cut_promoters(saved(GENOME), saved(annotation, "a.gff"))


def test_yeast_promoters_from_the_genome(shared, yeast_promoters):
    """The reference was cut by an earlier annotation, in which a few genes start elsewhere."""
    (genome,), (annotation,) = shared.glob("yeast/S288C*.fsa.gz"), shared.glob("yeast/*.gff.gz")
    cut = gs.io.cut_promoters(genome, annotation)
    assert np.mean([cut[gene] == text for gene, text in yeast_promoters.items()]) > 0.99


@pytest.mark.parametrize("word", ["GATA", "CATG", "TGACTCA", "GAT"])
def test_homer_has_a_row_for_each_position(tmp_path, word):
    rows = "".join("\t".join("0.997" if base == letter else "0.001" for base in "ACGT") + "\n" for letter in word)
    (path := tmp_path / "known.motif").write_text(f">{word}\tFactor(Zf)/Homer\t6.1\t-20.5\t0\tT:9.0(5%)\n{rows}" * 2)
    assert [(motif.name, motif.consensus) for motif in gs.io.read_motifs(path)] == [("Factor(Zf)/Homer", word)] * 2
    path.write_text(f">m\n{rows}")
    assert gs.io.read_motifs(path)[0].consensus == word


def test_a_bare_square_matrix_is_read_by_its_sums(tmp_path):
    (path := tmp_path / "m.pfm").write_text("0 9 0 9\n0 0 0 0\n9 0 0 0\n0 0 9 0\n")
    assert gs.io.read_motifs(path)[0].consensus == "GATA"
    path.write_text("0 .9 0 1\n0 .1 0 0\n1 0 0 0\n0 0 1 0\n")
    assert gs.io.read_motifs(path)[0].consensus == "GATA"
    path.write_text("0 1 0 0\n0 0 1 0\n0 0 0 1\n1 0 0 0\n")
    with pytest.raises(gs.InputError, match="as rows or as columns"):
        gs.io.read_motifs(path)
