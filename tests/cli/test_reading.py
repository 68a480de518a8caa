"""The reader's options, from the shell."""

from pathlib import Path

import genesift as gs


def test_columns_is_named_by_the_error_and_settles_it(genesift, refused):
    Path("both.csv").write_text("gene,a_count,b_count,a_TPM,b_TPM\nA,1,2,0.5,1.5\nB,3,4,2.5,3.5\n")
    assert "--columns '*_count'" in refused("convert both.csv out.h5ad")
    genesift("convert both.csv out.h5ad --columns a_count --columns b_c*")
    assert gs.read("out.h5ad").X.tolist() == [[1, 3], [2, 4]]


def test_a_folder_is_read_and_none_of_its_files_overwritten(genesift, refused):
    Path("counts").mkdir()
    for n in (1, 2):
        Path(f"counts/s{n}.txt").write_text(f"A\t{n}\nB\t7\nC\t0\n")
    genesift("convert counts out.h5ad")
    assert gs.read("out.h5ad").X.tolist() == [[1, 7, 0], [2, 7, 0]]
    assert "read as an input" in refused("convert counts counts/s1.txt")
