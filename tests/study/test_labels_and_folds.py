import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import KFold

import genesift as gs
from genesift.study import Design
from genesift.study.folds import make_folds, subsample
from genesift.study.labels import encode_labels

CODES = st.lists(st.integers(0, 3), min_size=8, max_size=60).map(lambda x: np.unique(x, return_inverse=True)[1])


def test_spellings_of_one_label_are_merged_aloud():
    with pytest.warns(gs.GenesiftWarning, match="'aml' as 'AML'"):
        labels = encode_labels(["AML", "AML ", "aml", "ALL", " ", None])
    assert (labels.classes.tolist(), labels.codes.tolist()) == (["ALL", "AML"], [1, 1, 1, 0, -1, -1])


def test_genotypes_stay_apart():
    assert len(encode_labels(["AA", "Aa", "aa"]).classes) == 3


@pytest.mark.parametrize(
    ("y", "classes", "codes"),
    [
        (pd.Categorical(["c", "a", None], categories=["c", "unused", "a"]), ["a", "c"], [1, 0, -1]),
        (pd.array([10, None, 2], dtype="Int64"), [2, 10], [1, -1, 0]),
        (pd.Series([True, None, False]), [False, True], [1, -1, 0]),
    ],
)
def test_column_types(y, classes, codes):
    labels = encode_labels(y)
    assert (labels.classes.tolist(), labels.codes.tolist()) == (classes, codes)


@given(CODES, st.integers(2, 8))
def test_folds_are_a_stratified_partition(codes, n_folds):
    tests = [test for _, test in make_folds(n_folds, codes)]
    assert sorted(np.concatenate(tests)) == list(range(len(codes)))
    assert np.ptp([np.bincount(codes[test], minlength=4) for test in tests], axis=0).max() <= 1


@given(CODES, st.integers(2, 8), st.integers(1, 4))
def test_groups_stay_together(codes, n_folds, size):
    groups = np.arange(len(codes)) // size
    folds = make_folds(n_folds, codes, groups)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(codes)))
    assert all(len(test) and not set(groups[train]) & set(groups[test]) for train, test in folds)


def test_a_splitter_that_splits_a_group_is_refused():
    with pytest.raises(gs.InputError, match="both sides"), pytest.warns(UserWarning, match="groups"):
        make_folds(KFold(2), np.arange(8) % 2, np.arange(8) % 4)


def test_samples_without_a_group_stand_alone():
    assert Design.of(5, ["p1", None, "p1 ", "", "p2"]).subjects.tolist() == [0, 2, 0, 3, 1]


def test_subsample_keeps_rare_classes():
    codes = np.repeat([0, 1, 2], [1000, 5, 500])
    assert np.bincount(codes[subsample(codes, 105)]).tolist() == [50, 5, 50]
