"""Tables of results are written as pandas writes them, cell for cell."""

import csv
import io

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

import genesift as gs

TEXT = st.one_of(st.none(), st.text('ab ,\t"\né', max_size=4).map(lambda text: text and f"x{text}"))
ROWS = st.lists(st.tuples(st.floats(), st.integers(-(2**62), 2**62), TEXT, st.booleans()), max_size=6)


@given(ROWS, st.sampled_from([",", "\t"]), st.sampled_from([slice(None), slice(0, 1), slice(2, 3)]))
def test_any_cells_read_back_as_those_of_pandas(tmp_path_factory, rows, separator, columns):
    frame = pd.DataFrame(rows, columns=["x", "n", 'a,"b"', "ok"])
    frame = frame.assign(
        kind=frame['a,"b"'].astype("category"), some=frame["n"].astype("Int64").mask(frame["ok"].astype(bool))
    ).iloc[:, columns]
    path = tmp_path_factory.getbasetemp() / ("table.csv" if separator == "," else "table.tsv")
    gs.io.write_table(frame, path, index=False)
    texts = path.read_bytes().decode(), frame.to_csv(sep=separator, index=False)
    found, expected = (pd.DataFrame(csv.reader(io.StringIO(text), delimiter=separator)) for text in texts)
    if "x" in frame:  # exponents are spelled otherwise
        np.testing.assert_array_equal([float(cell or "nan") for cell in found.pop(0)[1:]], frame["x"])
        del expected[0]
    pd.testing.assert_frame_equal(found, expected)
