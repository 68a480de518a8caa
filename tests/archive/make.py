"""Archive what this release stores, in folders named for the format version: ``python tests/archive/make.py``.

Run it once for each new format version. An existing archive is never rewritten: it stands for users' files.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData

import genesift as gs
from genesift.get._results import FORMAT_VERSION


def simulated(seed=0):
    rng = np.random.default_rng(seed)
    ill, X = np.arange(40) < 16, rng.normal(8, 1, (40, 60))
    X[:8, :10] += 4
    X[8:16, 10:20] += 4
    X[3, 50] = np.nan
    obs = pd.DataFrame({"status": np.where(ill, "BCR/ABL", "control")}, index=[f"s{i}" for i in range(40)])
    var = pd.DataFrame({"description": np.repeat(["repair", "cycle", "other"], [10, 10, 40])})
    adata = AnnData(2**X, obs, var.set_axis([f"G{j}" for j in range(60)]))
    adata.layers["log"] = X
    promoters = {gene: "".join(rng.choice(list("ACGT"), 100)) for gene in adata.var_names}
    promoters |= {gene: promoters[gene][:40] + "ACGCGTCA" + promoters[gene][48:] for gene in adata.var_names[:10]}
    return adata, {f"set {k}": list(adata.var_names[10 * k : 10 * k + 10]) for k in range(6)}, promoters


def save_models(adata, folder):
    models = {key: gs.get.model(adata, key) for key in gs.get.results(adata)}
    for key, model in models.items():
        gs.save_model(model, folder / f"{key}.genesift")
    return models


def save_results(adata, models, folder):
    gs.write(adata, folder / "results.h5ad")
    tables = {
        key: {name: [len(t := gs.get.table(adata, key, name)), *t.columns] for name in gs.get.table_names(adata, key)}
        for key in gs.get.results(adata)
    }
    probabilities = {key: model.predict_proba(adata.to_df())[:, 0].tolist() for key, model in models.items()}
    (folder / "expected.json").write_text(json.dumps({"tables": tables, "probabilities": probabilities}) + "\n")


def counts_of_three_classes(folder):
    """What the first study leaves out: counts, more classes, patients, test sets and the rarer options."""
    adata, sets, _ = simulated()
    adata = AnnData(np.nan_to_num(adata.X).round(), adata.obs, adata.var)
    adata.obs["status"] = np.repeat(["BCR/ABL", "T", "control"], [8, 8, 24])
    adata.obs["patient"] = np.arange(40) // 2
    scale, test = gs.pp.AutoScale(), adata[::3].copy()
    test.X = np.nan_to_num(simulated(1)[0].X[::3]).round()
    test.obs["patient"] += 100
    best_probes = [scale, gs.pp.Impute("median"), gs.pp.CollapseProbes(list("ABCDEFGHIJ" * 6))]
    gs.tl.fit_signature(adata, "status", "ttest", groups="patient", test=test, preprocess=scale, key_added="plr")
    gs.tl.fit_signature(adata, "status", "ks", "svm", preprocess=best_probes, key_added="svm")
    gs.tl.fit_signature(adata, "status", "fisher", "svm_rbf", 5, preprocess=scale, key_added="svm_rbf")
    gs.tl.shrunken_centroids(adata, "status", test=test, preprocess=scale, hetero="control", min_gap=0.5)
    gs.tl.stam(adata, "status", ontology=sets, groups="patient", outer_cv=2, preprocess=scale)
    gs.tl.stam(adata, "status", ontology=sets, positive="T", test=test, preprocess=scale, key_added="one_class")
    models = save_models(adata, folder)
    adata.obs = adata.obs.assign(time=np.arange(40) // 2 + 1, event=np.arange(40) % 6 > 1, run=["a", "b"] * 20)
    gs.tl.audit(adata, "status")
    gs.tl.markers(adata, "status", batch="run")
    gs.tl.rank_gene_sets(adata, gs.Continuous("time"), sets)
    gs.tl.fit_signature(adata, gs.Survival("time", "event"), n_genes=5, key_added="risk")
    gs.tl.predict(adata, gs.get.model(adata, "risk"), groupby=gs.Survival("time", "event"))
    save_results(adata, models, folder)


def every_tool(folder):
    adata, sets, promoters = simulated()
    pp, log = gs.pp, {"layer": "log"}
    steps = [
        pp.Clip(20),
        pp.Log(),
        pp.Impute(),
        pp.VariationFilter(n_top=50),
        pp.CollapseProbes(list("ABCDE" * 10), "mean"),
    ]
    gs.tl.fit_signature(adata, "status", preprocess=pp.AutoScale(), test=simulated(1)[0][::4], key_added="plr")
    gs.tl.fit_signature(adata, "status", "ttest", "svm", 10, preprocess=pp.LogCPM(), key_added="svm")
    gs.tl.fit_signature(adata, "status", gs.GeneSelector("ks"), "svm_rbf", preprocess=steps, key_added="svm_rbf")
    gs.tl.shrunken_centroids(adata, "status", preprocess=[pp.Log(), gs.GeneSelector("fisher", 30)], permutations=5)
    gs.tl.stam(adata, "status", ontology=sets, preprocess=pp.Log())
    models = save_models(adata, folder)
    gs.tl.predict(adata, models["stam"], groupby="status")
    gs.tl.rank_genes(adata, "status", **log)
    gs.tl.cluster_purity(adata, "status", "ttest", max_genes=5, **log)
    gs.tl.cross_validate(adata, "status", cv=3, n_repeats=1, **log)
    gs.tl.error_curve(adata, "status", cv=3, sizes=[1, 5], **log)
    gs.tl.cluster(adata, 3, **log)
    for tool in gs.tl.figure_of_merit, gs.tl.gap_statistic, gs.tl.compare_clusterings:
        tool(adata, [2, 3], **log)
    for tool in gs.tl.cluster_stability, gs.tl.cluster_coherence, gs.tl.extend_clusters:
        tool(adata, "cluster", **log)
    gs.tl.cluster_agreement(adata, "cluster", "description")
    gs.tl.enrich(adata, "cluster", sets)
    gs.tl.text_profiles(adata, "cluster")
    gs.tl.find_motifs(adata, "cluster", promoters)
    gs.tl.scan_motifs(adata, "cluster", promoters, "ACGCGT")
    gs.tl.motif_coherence(adata, "ACGCGT", promoters, **log)
    save_results(adata, models, folder)


if __name__ == "__main__":
    for name, make in (f"v{FORMAT_VERSION}", every_tool), (f"v{FORMAT_VERSION}_counts", counts_of_three_classes):
        folder = Path(__file__).with_name(name)
        if not folder.exists():
            folder.mkdir()
            make(folder)
