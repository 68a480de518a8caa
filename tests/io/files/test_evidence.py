"""Numbers that are no sample or gene: set aside, reported or refused, by evidence and not by their names."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import genesift as gs
from genesift.io.r import write_values

SYMBOLS = ["TP53", "MYC", "EGFR", "KRAS", "CDKN2A", "XIST", "ACTB", "HLA-DRB1", "IL6", "CD8A", "C1orf112", "BRCA1"]
SYMBOLS += ["ESR1", "GATA3", "PTEN", "VIM", "FOXP3", "MT-CO1", "SOX2", "ALB"]
GENES = {
    "symbols": SYMBOLS,
    "mouse": [name.capitalize() for name in SYMBOLS],
    "ensembl": [f"ENSG{number:011}" for number in range(20)],
}
SAMPLES = [f"k{number}" for number in range(1, 9)]
TISSUES = ["liver", "brain", "heart", "lung", "skin", "colon", "spleen", "kidney"]


def clean(genes=SYMBOLS, samples=SAMPLES, counts=False, seed=0):
    """Genes x samples, in which genes differ more than samples do."""
    rng = np.random.default_rng(seed)
    logs = rng.permutation(np.linspace(5, 12, len(genes)))[:, None] + rng.normal(0, 0.3, (len(genes), len(samples)))
    return pd.DataFrame(rng.poisson(2**logs) if counts else logs.round(4), genes, samples)


def annotation(kind, length, seed=1):
    rng = np.random.default_rng(seed)
    return {
        "length": rng.integers(300, 9000, length),
        "age": rng.integers(30, 90, length),
        "months": rng.uniform(1, 120, length).round(1),
        "share": rng.uniform(0, 1, length).round(4),
        "event": np.resize([0, 1], length),
        "text": np.resize(["p", "q"], length),
    }[kind]


@pytest.fixture(params=[".tsv", ".rds"])
def saved(request, tmp_path):
    def write(frame):
        path = tmp_path / f"values{request.param}"
        write_values(frame, path) if request.param == ".rds" else frame.to_csv(path, sep="\t")
        return path

    return write


def assert_holds(adata, genes_by_samples):
    assert (list(adata.var_names), list(adata.obs_names)) == tuple(map(list, genes_by_samples.axes))
    assert_array_equal(adata.X, genes_by_samples.T)


@pytest.mark.parametrize("counts", [False, True])
@pytest.mark.parametrize("genes", GENES)
@pytest.mark.parametrize("samples", [SAMPLES, TISSUES, [f"{arm}_{n}" for arm in ("ctrl", "KO") for n in range(4)]])
def test_a_clean_table_is_read_without_a_word(saved, samples, genes, counts):
    values = clean(GENES[genes], samples, counts)
    assert_holds(gs.read(saved(values)), values)
    assert_holds(gs.read(saved(values.T), genes_in="columns"), values)


@pytest.mark.parametrize("counts", [False, True])
@pytest.mark.parametrize("samples", [SAMPLES, TISSUES])
@pytest.mark.parametrize("kind", ["length", "share"])
def test_a_column_unlike_the_samples_describes_the_genes(saved, kind, samples, counts):
    values, extra = clean(samples=samples, counts=counts), annotation(kind, 20)
    with pytest.warns(gs.GenesiftWarning, match="Set aside in var.*'quux'"):
        adata = gs.read(saved(values.assign(quux=extra)))
    assert_holds(adata, values)
    assert_array_equal(adata.var["quux"], extra)


@pytest.mark.parametrize("counts", [False, True])
@pytest.mark.parametrize("genes", GENES)
def test_outcomes_beside_the_genes_describe_the_samples(saved, genes, counts):
    values = clean(GENES[genes], counts=counts)
    frame = values.T.assign(os_event=annotation("event", 8))
    frame.insert(0, "PFS_MONTHS", annotation("months", 8))
    for table, genes_in in ((frame, "columns"), (frame.T, "rows")):
        with pytest.warns(gs.GenesiftWarning, match="Set aside in obs.*'PFS_MONTHS', 'os_event'"):
            adata = gs.read(saved(table), genes_in=genes_in)
        assert_holds(adata, values)
        assert_array_equal(adata.obs, frame[["PFS_MONTHS", "os_event"]])


def test_an_outcome_named_like_a_gene_is_told_by_its_values(saved):
    with pytest.warns(gs.GenesiftWarning, match="Set aside in obs.*'OS'"):
        assert_holds(gs.read(saved(clean().T.assign(OS=annotation("event", 8))), genes_in="columns"), clean())


def test_an_outcome_among_the_attributes_of_arff(save):
    frame = clean().T.assign(follow_up=annotation("months", 8))
    head = "".join(f"@attribute {name} numeric\n" for name in frame)
    with pytest.warns(gs.GenesiftWarning, match="'follow_up'"):
        adata = gs.read(save(f"@relation r\n{head}@data\n{frame.to_csv(header=False, index=False)}", "a.arff"))
    assert_array_equal(adata.X, clean().T)


@pytest.mark.parametrize("rows", [["no_feature", "ambiguous", "too_low_aQual"], ["unassigned", "multimapped", "rRNA"]])
def test_rows_of_words_under_ids_are_no_genes(saved, rows):
    values = clean(GENES["ensembl"] + rows, counts=True)
    warnings.filterwarnings("ignore", "Set aside")  # the rows that are known by name are only logged
    adata = gs.read(saved(values))
    assert_holds(adata, values[:20])
    assert list(adata.obs) == rows


def test_one_sign_alone_is_reported_and_changes_nothing(saved):
    for values, name in (
        (clean(samples=[*SAMPLES, "control"]), "control"),
        (clean([*GENES["ensembl"], "EGFP"]), "EGFP"),
        (clean().assign(k8=np.linspace(5.1, 12.1, 20).round(4)), "k8"),
    ):
        with pytest.warns(gs.GenesiftWarning, match=f"Read as .*'{name}'"):
            assert_holds(gs.read(saved(values)), values)


def test_odd_genes_inside_a_long_table_are_genes(save):
    genes = [f"{symbol}{letter}{n}" for symbol in SYMBOLS for letter in "ABCDEFGHIJK" for n in range(10)]
    values = clean(["5S_rRNA", *genes[:900], "Metazoa_SRP", "Y_RNA", *genes[900:], "mt-Cytb"], counts=True)
    assert_holds(gs.read(save(values.to_csv())), values)


def test_the_sheet_says_which_columns_are_samples(saved):
    values = clean(samples=[*SAMPLES, "control"])
    path = saved(values.assign(typical=values.median(axis=1)))
    with pytest.warns(gs.GenesiftWarning, match="Set aside in var.*: 'typical'"):
        assert_holds(gs.read(path, samples=pd.DataFrame({"id": values.columns, "arm": 1})), values)


def test_chromosomes_with_letters_among_their_numbers(save):
    frame = clean(counts=True).assign(seq_region=[*range(1, 19), "X", "MT"])
    with pytest.warns(gs.GenesiftWarning, match="Set aside.*'seq_region'"):
        adata = gs.read(save(frame.to_csv()))
    assert_holds(adata, clean(counts=True))
    assert adata.var["seq_region"].iloc[-1] == "MT"


def test_blank_columns_that_head_groups(save):
    values = clean(samples=["early0", "early7", "late0", "late7"])
    with pytest.warns(gs.GenesiftWarning, match="Set aside.*'late'"):
        assert_holds(gs.read(save(values.reindex(columns=sorted(["early", "late", *values])).to_csv())), values)


@pytest.mark.parametrize(
    ("first", "second"), [("{}_count", "{}_FPKM"), ("Intensity {}", "LFQ intensity {}"), ("{}.raw", "{}.scaled")]
)
def test_two_families_are_refused_until_one_is_picked(saved, first, second):
    counts = clean(counts=True).rename(columns=first.format)
    path = saved(counts.join((clean(counts=True) / 37).round(5).rename(columns=second.format)))
    with pytest.raises(gs.InputError, match="columns=") as caught:
        gs.read(path)
    assert first.format("*") in str(caught.value)
    assert second.format("*") in str(caught.value)
    adata = gs.read(path, pd.DataFrame({"id": SAMPLES[::-1], "n": range(8)}), columns=first.format("*"))
    assert_holds(adata, counts)
    assert list(adata.obs["n"]) == list(range(8))[::-1]


@pytest.mark.parametrize("ending", ["", "_count"])
def test_pairs_of_samples_are_no_families(saved, ending):
    values = clean(samples=[f"P{n}_{site}{ending}" for n in range(4) for site in ("tumour", "normal")], counts=True)
    assert_holds(gs.read(saved(values)), values)


def test_a_table_of_proteins(save):
    values = clean(counts=True).add_prefix("LFQ intensity ")
    about = {"Peptides (all)": ["5;2", *range(19)], "Mol. weight [kDa]": annotation("months", 20)}
    path = save(values.assign(**about).to_csv(sep="\t", index_label="Protein IDs"), "proteinGroups.txt")
    with pytest.raises(gs.InputError, match=r"columns='LFQ intensity \*'"):
        gs.read(path)
    adata = gs.read(path, columns="lfq intensity *")
    assert_holds(adata, values)
    assert list(adata.var) == list(about)
    assert gs.read(path, columns=["* k1", "Mol. weight [kDa]"]).n_obs == 2


@pytest.mark.parametrize(
    "header",
    [
        ["Length", "EffectiveLength", "TPM", "NumReads"],
        ["unstranded", "stranded_first", "stranded_second", "tpm_unstranded"],
        ["length", "FPKM", "FPKM_conf_lo", "FPKM_conf_hi"],
    ],
)
def test_the_measures_of_one_sample_are_no_samples(saved, header):
    with pytest.raises(gs.InputError, match="give the folder"):
        gs.read(saved(clean(samples=header)))


def test_columns_that_cannot_apply(saved, small, tmp_path):
    with pytest.raises(gs.InputError, match=r"No column matches 's\*'.*'k1'"):
        gs.read(saved(clean()), columns="s*")
    with pytest.raises(gs.InputError, match="Give a pattern"):
        gs.read(saved(clean()), columns=[1, 2])
    for name in ("a.h5ad", "a.gct"):
        gs.write(small, tmp_path / name)
        with pytest.raises(gs.InputError, match="Leave columns= out"):
            gs.read(tmp_path / name, columns="a")


def test_rows_about_the_lanes_above_a_second_header(save):
    lanes = {"File name": SAMPLES, "FOV Count": ["600"] * 8, "Scanner": ["Z9"] * 8, "Density": ["0.5"] * 8}
    head = "".join(f"{name},,,{','.join(cells)}\n" for name, cells in lanes.items())
    values = clean(counts=True)
    body = pd.concat({"Endogenous": values.assign(id="NM_1").set_index("id", append=True)}).to_csv(header=False)
    adata = gs.read(save(f"{head}Code Class,Name,Accession{',' * 8}\n{body}"))
    assert_holds(adata, values)
    assert adata.obs.iloc[0].to_dict() == {"FOV Count": 600, "Scanner": "Z9", "Density": 0.5}
    assert list(adata.var) == ["Code Class", "Accession"]


NAMES = st.one_of(
    st.text("abcdefgkstxyzABCEGKNOS0123456789_ .-()%", min_size=1, max_size=12).map(str.strip),
    st.sampled_from(["type", "class", "id", "time", "y", "OS", "BMI", "PC1", "k9", "counts", "gene_id", "sample"]),
)


@settings(max_examples=400)
@given(
    genes=st.sampled_from(list(GENES)),
    samples=st.sampled_from([SAMPLES, TISSUES]),
    counts=st.booleans(),
    turned=st.booleans(),
    of_genes=st.booleans(),
    added=st.lists(
        st.tuples(NAMES, st.sampled_from(["length", "age", "months", "share", "event", "text"]), st.floats(0, 1)),
        min_size=1,
        max_size=3,
    ),
)
def test_annotations_never_change_the_values_silently(
    tmp_path_factory, genes, samples, counts, turned, of_genes, added
):
    values = clean(GENES[genes], samples, counts)
    frame = (values if of_genes else values.T).astype(object)
    for seed, (name, kind, place) in enumerate(added):
        # Whole numbers among counts, under a name that could be a gene's, are a gene by all evidence.
        in_words = name.islower() and name.replace("_", "").isalpha()
        assume(of_genes or in_words or kind == "text" or (kind in ("months", "share")) == counts)
        frame.insert(round(place * frame.shape[1]), name, annotation(kind, len(frame), seed), allow_duplicates=True)
    path = tmp_path_factory.getbasetemp() / "annotated.tsv"
    (frame.T if of_genes == turned else frame).to_csv(path, sep="\t", index_label="sample" if turned else "gene")
    with warnings.catch_warnings(record=True, action="always") as notices:
        try:
            adata = gs.read(path, genes_in="columns" if turned else None)
        except gs.InputError:
            return
    assert np.array_equal(adata.X, values.T) or any(notice.category is gs.GenesiftWarning for notice in notices)
