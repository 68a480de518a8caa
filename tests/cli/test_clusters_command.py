import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import genesift as gs


@pytest.fixture
def planted(tmp_path):
    """Three clusters of 40 genes, named in the column "phase", after 30 genes that hardly vary."""
    rng = np.random.default_rng(0)
    values = np.repeat(rng.normal(0, 2, (3, 12)), 40, axis=0) + rng.normal(0, 0.5, (120, 12))
    values = np.vstack([rng.normal(0, 0.1, (30, 12)), values])
    frame = pd.DataFrame(values, [f"g{j}" for j in range(150)], [f"t{i}" for i in range(12)])
    frame.insert(0, "phase", ["flat"] * 30 + list(np.repeat(["G1", "S", "M"], 40)))
    frame.to_csv(tmp_path / "time.csv", index_label="gene")
    return frame


def test_planted_clusters_with_their_term_word_and_motif_are_found(genesift, planted):
    rng, marked = np.random.default_rng(1), planted["phase"] == "S"
    dna = ["".join(rng.choice(list("ACGT"), 80)) for _ in marked]
    records = [f">{g}\n{d[:40]}{'GGATTACC' * m}{d[40:]}\n" for (g, m), d in zip(marked.items(), dna, strict=True)]
    Path("up.fa").write_text("".join(records))
    Path("sets.gmt").write_text("".join("\t".join([k, "", *rows.index]) + "\n" for k, rows in planted.groupby("phase")))
    marked.map({True: "polymerase", False: "protein"}).rename("text").to_csv("texts.csv", index_label="gene")
    options = "--max-genes 120 --reference phase --promoters up.fa --ontology sets.gmt --texts texts.csv"
    answer = " ".join(genesift(f"clusters time.csv {options} --out out").stdout.split())
    assert answer.startswith("The 3 clusters of genes are distinct groups.")
    assert "GGATTACC" in answer or "GGTAATCC" in answer
    genes = gs.io.read_table("out/genes.tsv")
    assert genes["cluster"][:30].isna().all()
    assert adjusted_rand_score(genes["phase"][30:], genes["cluster"][30:]) == 1
    assert len(gs.get.results(gs.read("out/results.h5ad"))) == 12
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert re.search(r">S</td><td[^>]*>polymerase</td>", page)
    assert "is absent" not in page


def test_given_labels_are_judged_and_not_replaced(genesift, planted):
    genesift("clusters time.csv --groupby phase --only coherence,stability --write tables --out out")
    table = gs.io.read_table("out/tables/cluster_coherence.clusters.tsv")
    assert (table["q_value"] <= 0.05).to_dict() == {"flat": False, "G1": True, "M": True, "S": True}
    assert "cluster" not in gs.io.read_table("out/genes.tsv")


def test_noise_is_called_noise(genesift, study):
    study(effect=0)
    assert (
        genesift("clusters train.csv --only coherence --write tables --out out").stdout.strip().startswith("No signal")
    )


def test_a_sample_column_as_reference_clusters_the_samples(genesift, study):
    study()
    genesift("clusters train.csv --samples train_sheet.csv --reference status -k 2 --only agreement --out out")
    assert gs.get.summary(gs.read("out/results.h5ad"), "cluster_agreement")["adjusted_rand"] == 1
