from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from genesift.ontology.overrepresentation import exact_p_values, p_values

R = pd.read_csv(Path(__file__).parent / "frozen" / "p_values.tsv", sep="\t")
COUNTS = [R[name].to_numpy(dtype=np.int64) for name in ("k", "n", "m", "total")]


@pytest.mark.parametrize("test", ["hypergeometric", "fisher", "chi2"])
def test_equals_r(test):
    np.testing.assert_allclose(p_values(*COUNTS, test), R[test], rtol=1e-10, atol=1e-300)


@pytest.mark.parametrize("column", ["biased_upper", "biased_two_sided"])
def test_other_odds_equal_r(column):
    p = exact_p_values(*COUNTS, R["odds"].to_numpy(), column == "biased_two_sided")
    np.testing.assert_allclose(p, R[column], rtol=1e-10, atol=1e-300)


@given(st.lists(st.tuples(*[st.integers(0, 60)] * 4).filter(any), min_size=1, max_size=6))
def test_equals_scipy_with_empty_margins_too(tables):
    a, b, c, d = np.array(tables).T
    counts = a, a + b, a + c, a + b + c + d
    np.testing.assert_allclose(p_values(*counts), stats.hypergeom.sf(a - 1, counts[3], a + c, a + b), rtol=1e-10)
    expected = [stats.fisher_exact(np.reshape(table, (2, 2))).pvalue for table in tables]
    np.testing.assert_allclose(p_values(*counts, "fisher"), expected, rtol=1e-10)
    assert np.isfinite(p_values(*counts, "chi2")).all()


def test_scalars_and_impossible_counts():
    assert p_values(1, 1, 1, 4) == pytest.approx(0.25)
    with pytest.raises(ValueError, match="2 x 2"):
        p_values(3, 2, 5, 10)
