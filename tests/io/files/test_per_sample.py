"""Folders with a file for each sample."""

import gzip

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import genesift as gs

GENES = [f"ENSG{number:011}" for number in range(400)]
SAMPLES = ["k1", "k2", "k10"]
COUNTS = pd.DataFrame(np.random.default_rng(0).integers(0, 900, (400, 3)), GENES, SAMPLES)


def lines(head, row, counts):
    return head + "".join(row.format(id=gene, n=n, half=n // 2, tpm=n / 7) + "\n" for gene, n in counts.items())


def htseq(counts):
    return lines("", "{id}\t{n}", counts) + "__no_feature\t5500\n__ambiguous\t3\n"


def star(row):
    return lambda counts: lines("N_unmapped\t9\t9\t9\nN_noFeature\t70\t900000\t900000\n", row, counts)


def salmon(counts):
    return lines("Name\tLength\tEffectiveLength\tTPM\tNumReads\n", "{id}\t900\t700.5\t{tpm}\t{n}.000", counts)


def kallisto(counts):
    return lines("target_id\tlength\teff_length\test_counts\ttpm\n", "{id}\t900\t700.5\t{n}\t{tpm}", counts)


def gdc(counts):
    head = "# gene-model: v36\ngene_id\tgene_name\tunstranded\tstranded_first\tstranded_second\ttpm_unstranded\n"
    return lines(f"{head}N_unmapped\t\t9\t9\t9\t\n", "{id}\tA\t{n}\t{half}\t{half}\t{tpm}", counts)


def feature_counts(counts):
    head = f"# Program:featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\tbam/{counts.name}.bam\n"
    return lines(head, "{id}\t1\t10\t20\t+\t11\t{n}", counts)


STAR_EXTRAS = {
    "{}Log.final.out": "Started job on |\tJan 01\nFinished on |\tJan 01\nNumber of reads |\t5\nLength |\t100\n",
    "{}SJ.out.tab": "".join(f"chr1\t{n}\t{n + 90}\t1\n" for n in range(2000)),
    "{}Aligned.bam": "BAM\0\0\n\n\n",
}
LAYOUTS = {
    "HTSeq": ("{}.counts.txt", htseq, {"README.md": "Counts\nof the\npilot study\n"}),
    "HTSeq, packed": ("{}.htseq.gz", htseq, {}),
    "HTSeq, by group": ("ill/{}.txt", htseq, {}),
    "STAR": ("{}ReadsPerGene.out.tab", star("{id}\t{n}\t{half}\t{half}"), STAR_EXTRAS),
    "STAR, reverse strand": ("{}/ReadsPerGene.out.tab", star("{id}\t{half}\t1\t{n}"), {}),
    "Salmon": ("{}/quant.sf", salmon, {"{}/cmd_info.json": '{\n "a": 1,\n "b": 2\n}\n'}),
    "kallisto": ("{}/abundance.tsv", kallisto, {}),
    "GDC": ("{}/counts.tsv", gdc, {}),
    "featureCounts": ("{}.txt", feature_counts, {"{}.txt.summary": "Status\ta.bam\nAssigned\t5\nUnassigned\t2\n"}),
}


@pytest.fixture
def folder(tmp_path):
    def write(name, contents, extras=None):
        for sample, counts in COUNTS.items():
            for pattern, text in {name: contents(counts), **(extras or {})}.items():
                (path := tmp_path / pattern.format(sample)).parent.mkdir(exist_ok=True)
                path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
        return tmp_path

    return write


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_program_s_folder_gives_the_counts(folder, layout):
    adata = gs.read(folder(*LAYOUTS[layout]))
    assert (list(adata.obs_names), list(adata.var_names)) == (SAMPLES, GENES)
    assert_array_equal(adata.X, COUNTS.T)


def test_the_sheet_may_lie_among_the_samples(folder, save):
    sheet = save("sample\tage\nk10\t50\nk2\t40\nk1\t30\n", "sheet.txt")
    obs = gs.read(folder("{}.txt", htseq), samples=sheet).obs
    assert (list(obs["age"]), list(obs["__no_feature"])) == ([30, 40, 50], [5500] * 3)


def test_columns_picks_the_measure(folder):
    assert_array_equal(gs.read(folder("{}/quant.sf", salmon), columns="TPM").X, COUNTS.T / 7)


def test_genes_are_joined_by_id(folder, save):
    path = folder("{}.txt", htseq)
    save(htseq(COUNTS["k2"][::-1]), "k2.txt")
    assert_array_equal(gs.read(path).X, COUNTS.T)
    save(htseq(COUNTS["k2"][:-1]), "k2.txt")
    with pytest.raises(gs.InputError, match=f"k2.txt.*other ids.*{GENES[-1]}"):
        gs.read(path)


def test_a_failed_sample_is_named(folder, save, tmp_path):
    path = folder("{}/quant.sf", salmon)
    save("", "k2/quant.sf")
    (tmp_path / "k3").mkdir()
    with pytest.warns(gs.GenesiftWarning, match=r"Left out.*k2.*k3"):
        assert list(gs.read(path).obs_names) == ["k1", "k10"]


def test_two_kinds_of_table_need_a_choice(folder):
    folder("{}.htseq", htseq)
    path = folder("{}.tsv", lambda counts: kallisto(counts * 2))
    with pytest.raises(gs.InputError, match=r"several kinds.*name="):
        gs.read(path)
    assert_array_equal(gs.read(path, name="*.htseq").X, COUNTS.T)


def test_a_folder_of_whole_matrices_is_refused(save):
    with pytest.raises(gs.InputError, match="give the file"):
        gs.read(save(COUNTS.to_csv()).parent)


def test_a_sample_s_file_is_not_overwritten(folder):
    path = folder("{}.txt", htseq)
    with pytest.raises(gs.InputError, match="read as an input"):
        gs.write(gs.read(path), path / "k1.txt")


def test_10x_gets_the_line_that_converts_it(save, tmp_path):
    with h5py.File(tmp_path / "cells.h5", "w") as file:
        file["matrix/barcodes"] = [b"A-1"]
    with pytest.raises(gs.InputError, match=r"scanpy\.read_10x_h5"):
        gs.read(tmp_path / "cells.h5")
    with pytest.raises(gs.InputError, match=r"scanpy\.read_10x_mtx"):
        gs.read(save(gzip.compress(b"%%MatrixMarket"), "matrix.mtx.gz").parent)
