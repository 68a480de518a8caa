import numpy as np
import pandas as pd


def test_several_training_files_and_another_laboratory(genesift, study, tmp_path):
    for seed, name in enumerate(["north", "south", "abroad"]):
        values = study(name, seed=seed) * (1 + seed) + np.random.default_rng(seed).normal(0, 2 * seed, 60)
        values.iloc[:, : 60 - 3 * seed].T.to_csv(tmp_path / f"{name}.csv", index_label="gene")
    pd.concat(map(pd.read_csv, tmp_path.glob("*_sheet.csv"))).iloc[:, :2].to_csv(tmp_path / "all.csv", index=False)
    line = "run north.csv south.csv --test abroad.csv --samples all.csv --groupby status --out o"
    said = " ".join(genesift(f"{line} --only signature,validate --folds 3 --repeats 1").output.split())
    assert "With each cohort left out in turn, the balanced accuracy is" in said
    assert "No call is made" not in said
    assert "aligned as a cohort" in said

    result = genesift("predict o abroad.csv --align sample --out calls.tsv")
    assert "No call depends on another sample" in result.output
    calls = pd.read_csv(tmp_path / "calls.tsv", sep="\t")
    assert set(calls["status"]) == {"ok"}
    assert (calls["predicted"] == np.resize(["ill", "well"], 24)).mean() > 0.75


def test_a_training_file_given_twice(refused, study):
    study()
    assert "given twice" in refused("run train.csv train.csv --samples train_sheet.csv --groupby status --out o")
