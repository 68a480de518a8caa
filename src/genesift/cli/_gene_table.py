"""What genes.tsv holds."""

import click
import pandas as pd
from anndata import AnnData

from .. import get

#: The columns of ``var`` that the models write, by the names that the manual gives them in the file.
_PARTS = {
    "fit_signature": "in_signature",
    "cross_validate_frequency": "selection_frequency",
    "shrunken_centroids": "in_centroids",
}


def gene_table(adata: AnnData) -> pd.DataFrame:
    """Best first: the file's annotations, the ranking, and each gene's part in the models or clusters."""
    var, done = adata.var.rename_axis("gene"), get.results(adata)
    parts = var.filter(_PARTS).rename(columns=_PARTS)
    if "fit_signature" in done:
        parts = parts.join(get.table(adata, "fit_signature").add_prefix("signature_"))
        parts["signature_rank"] = parts["signature_rank"].astype("Int64")
    if "rank_genes" in done:
        parts = get.table(adata, "rank_genes").join(parts)
    elif "signature_rank" in parts:
        parts = parts.sort_values("signature_rank", kind="stable")
    annotations = var.drop(columns=[*_PARTS, "rank_genes_rank", "gene", *parts], errors="ignore")
    return pd.concat([annotations.loc[parts.index], parts], axis=1)


def print_best(adata: AnnData, top: int) -> None:
    """The first rows, in a few columns."""
    best = gene_table(adata).head(top)
    shown = best.filter(regex="^(symbol|fusion_rank|log_fc|hazard_ratio|q_value|highest_in|mean_.*)$")
    click.echo(shown.reset_index().to_string(index=False, na_rep="", float_format="{:.3g}".format))
