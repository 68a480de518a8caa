"""The gene test equals limma and voom, on public studies with their designs."""

import numpy as np
import pytest

import genesift as gs
from genesift.stats import moderation

pytestmark = pytest.mark.r


def kept_share(result):
    (note,) = (note for note in result.notes if note.startswith("Of limma's"))
    theirs, ours = (int(word.replace(",", "")) for word in note.split() if word.replace(",", "").isdecimal())
    return ours / theirs


@pytest.mark.parametrize(
    ("path", "groupby", "design"),
    [
        ("designs/airway.h5ad", "dex", {"groups": "cell"}),
        ("designs/cervical.rda", "tissue", {"groups": "pair"}),
        ("designs/pickrell.rda", "gender", {}),
        ("containers/pasilla.rda", "condition", {"batch": "type"}),
        ("cohorts/bladder/GSE3167.h5ad", "sample_type", {"batch": "batch"}),
    ],
)
def test_public_studies(shared, path, groupby, design):
    adata = gs.read(shared / path)
    if "cervical" in path:
        adata.obs = adata.obs.assign(tissue=adata.obs_names.str[0], pair=adata.obs_names.str[1:])
    result = gs.r.check_limma(adata, groupby, **design)
    assert result.passed, result
    assert kept_share(result) >= 0.8


def test_more_classes_a_covariate_and_some_pairs(annotated, monkeypatch):
    adata = annotated(classes=3)
    adata.obs = adata.obs.assign(age=np.arange(45.0), patient=np.arange(45) * 2 // 3)
    adata.X += np.random.default_rng(0).normal(size=(30, 60))[adata.obs["patient"]]
    result = gs.r.check_limma(adata, "kind", covariates=["age"])
    assert result.passed, result
    assert "correlation within subjects" in str(result)
    monkeypatch.setattr(moderation, "_inverse_trigamma", lambda value: 1 / value)
    assert not gs.r.check_limma(adata, "kind", covariates=["age"]).passed
