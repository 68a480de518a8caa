import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from genesift.study.accuracy import accuracy_summary, stability, wilson


@pytest.mark.parametrize(("k", "n"), [(0, 5), (7, 20), (10, 10)])
def test_wilson(k, n):
    assert wilson(k, n) == pytest.approx(tuple(binomtest(k, n).proportion_ci(method="wilson")))


def test_summary_equals_scikit_learn_and_repeats_add_no_certainty():
    rng = np.random.default_rng(0)
    codes, p = rng.integers(3, size=60), rng.multinomial(10, [0.3, 0.3, 0.4], 60) / 10
    once = accuracy_summary(codes, p.argmax(axis=1), p, 3)
    assert once["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(codes, p.argmax(axis=1)))
    assert once["auc"] == pytest.approx(metrics.roc_auc_score(codes, p, multi_class="ovr"))
    rows = np.tile(np.arange(60), 4)
    assert accuracy_summary(
        codes[rows], p.argmax(axis=1)[rows], p[rows], 3, rows, np.arange(240) // 60
    ) == pytest.approx(once)


def test_intervals_cover_the_truth():
    rng, codes, covered = np.random.default_rng(0), np.repeat([0, 1], [50, 12]), []
    for _ in range(400):
        x = rng.normal(codes * 1.5)
        found = accuracy_summary(codes, (x > 0.75) * 1, np.column_stack([-x, x]), 2)
        covered.append(
            [
                found[f"{k}_low"] < v < found[f"{k}_high"]
                for k, v in {"balanced_accuracy": 0.7734, "auc": 0.8556}.items()
            ]
        )
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.035)


def test_stability_is_the_mean_chance_corrected_overlap():
    """For lists of one length, Nogueira's index equals Kuncheva's."""
    lists = [{0, 1, 2}, {0, 1, 3}, {0, 4, 5}]
    kuncheva = np.mean([(len(a & b) * 20 - 9) / (3 * 17) for a in lists for b in lists if a is not b])
    assert stability(np.array([3, 2, 1, 1, 1, 1]), 3, 20) == pytest.approx(kuncheva)


def test_cross_validated_samples_count_as_half():
    codes, predicted = np.arange(40) % 2, (np.arange(40) % 2) ^ (np.arange(40) < 10)
    found = accuracy_summary(codes, predicted, None, 2, cross_validated=True)
    expected = binomtest(15, 20).proportion_ci(method="wilson")
    assert (found["accuracy_low"], found["accuracy_high"]) == pytest.approx(tuple(expected))
