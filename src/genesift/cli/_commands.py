"""The commands and their options. Each imports what does the work only once it runs."""

from typing import Any

import click

from ..workflows import ANALYSES, CLUSTER_ANALYSES
from . import _options as shared
from ._design import design_options, outcome_options, with_outcome
from ._options import FILE, name_list

_file = click.argument("file", type=FILE)


def _number_or(word: str, kind: Any) -> dict[str, Any]:
    def convert(context: click.Context, parameter: click.Parameter, value: str) -> object:
        return value if value == word else kind.convert(value, parameter, context)

    return {"default": word, "show_default": True, "callback": convert, "metavar": f"N|{word}"}


@click.command()
@shared.out_option
@name_list("--only", "Run only these analyses.", ANALYSES)
@shared.work_options()
def demo(**options: Any) -> None:
    """Analyse the bundled leukaemia data, as an example.

    It asks what marks the 10 MLL-rearranged cases among 128 patients with acute lymphoblastic leukaemia.
    """
    from ..workflows import standard
    from ._job import Job

    Job("demo", standard.run, groupby="mll", **options).execute()


@click.command()
@click.argument("files", type=FILE, nargs=-1, required=True, metavar="FILE...")
@outcome_options
@shared.out_option
@shared.read_options
@click.option("--test", type=FILE, metavar="FILE", help="Independent samples to call and score, of any platform.")
@click.option("--test-samples", type=FILE, metavar="SHEET", help="Their sample sheet.  [default: that of --samples]")
@click.option("--test-name", metavar="TEXT", help="Their R object, worksheet or GEO platform.")
@design_options
@shared.scale_option
@shared.selector_option
@click.option("--classifier", type=click.Choice(["plr", "svm", "svm_rbf"]), default="plr", show_default=True)
@click.option("--n-genes", **_number_or("auto", click.IntRange(1)), help="The size of the signature.")
@click.option("--folds", type=click.IntRange(2), default=10, show_default=True, help="Cross-validation folds.")
@click.option("--repeats", type=click.IntRange(1), help="Their repeats.  [default: 3, or 1 above 500 samples]")
@click.option("--threshold", **_number_or("cv", click.FloatRange(0)), help="The shrinkage of the centroids.")
@click.option("--positive", metavar="CLASS", help="The disease class, whose molecular symptoms are sought.")
@shared.ontology_options
@name_list("--only", "Run only these analyses.", ANALYSES)
@shared.work_options()
def run(**options: Any) -> None:
    """Find a gene signature, its accuracy and its biology.

    Reads FILE (a table, workbook, GEO, GCT, ARFF, h5ad, zarr or R file), and writes report.html, genes.tsv,
    results.h5ad, the fitted models and tidy tables to DIR. Several files are joined by gene, as cohorts, and each is
    also left out in turn.
    """
    from ..workflows import standard
    from ._job import Job

    Job("run", standard.run, **with_outcome(options)).execute()


@click.command()
@_file
@outcome_options
@click.option("--out", type=FILE, metavar="DIR", help="A folder for genes.tsv, or a .tsv or .csv file.")
@shared.read_options
@design_options
@shared.scale_option
@shared.selector_option
@click.option("--top", type=click.IntRange(0), default=20, show_default=True, help="The number of genes to print.")
@shared.work_options(["tables"])
def rank(top: int, **options: Any) -> None:
    """Rank the genes by how well they separate the classes, or go with another outcome."""
    from ..workflows import standard
    from ._export import is_table
    from ._gene_table import print_best
    from ._job import Job

    job = Job("rank", standard.run, only=["rank"], **with_outcome(options))
    adata = job.to_table() if job.out is None or is_table(job.out) else job.to_folder()
    if top:
        print_best(adata, top)


@click.command()
@click.argument("model", type=FILE)
@_file
@click.option("--out", type=FILE, metavar="FILE", help="A .tsv or .csv file, or a folder.  [default: print]")
@outcome_options
@click.option("--groups", metavar="COLUMN", help="The subject, which the score's interval counts.  [default: sought]")
@click.option(
    "--align",
    type=click.Choice(["auto", "none", "cohort", "sample"]),
    default="auto",
    show_default=True,
    help="How to meet data unlike the training data. With 'sample', no call depends on the other samples.",
)
@shared.read_options
@shared.message_options
def predict(**options: Any) -> None:
    """Classify new samples with a saved model.

    MODEL is a .genesift file, or a folder of results, whose signature is then used. FILE may come from another
    platform: genes are matched by name or id, and the values are aligned as they need.
    Given an outcome, the calls are scored.
    """
    from ._files import predict_file

    predict_file(**with_outcome(options, required=False))


@click.command()
@_file
@shared.out_option
@shared.read_options
@shared.scale_option
@click.option("-k", "--n-clusters", type=click.IntRange(2), help="The number of clusters.  [default: from the data]")
@click.option(
    "--method", type=click.Choice(["kmeans", "average", "complete", "ward", "gmm"]), default="kmeans", show_default=True
)
@click.option("--metric", type=click.Choice(["euclidean", "correlation"]), default="euclidean", show_default=True)
@click.option("--axis", type=click.Choice(["genes", "samples"]), help="What to cluster.  [default: genes]")
@click.option(
    "--standardize/--no-standardize", default=True, show_default=True, help="Give each gene mean 0 and SD 1 first."
)
@click.option(
    "--max-genes",
    type=click.IntRange(2),
    default=2000,
    show_default=True,
    help="Cluster at most this many genes, the most variable.",
)
@click.option("--groupby", metavar="COLUMN", help="Judge the clusters in this column, instead of making new ones.")
@click.option("--reference", metavar="COLUMN", help="Known classes to compare the clusters with.")
@click.option("--replicates", metavar="COLUMN", help="A sample column that replicates share, for ANOVA noise.")
@click.option("--promoters", type=FILE, metavar="FASTA", help="Promoter sequences, named by gene, to find motifs in.")
@click.option("--motifs", type=FILE, metavar="FILE", help="Known motifs to scan for: MEME, JASPAR, HOMER, TRANSFAC.")
@click.option("--texts", type=FILE, metavar="FILE", help="Gene descriptions or abstracts.  [default: those in FILE]")
@shared.ontology_options
@name_list("--only", "Run only these analyses.", CLUSTER_ANALYSES)
@shared.work_options(["report", "h5ad", "tables"])
def clusters(**options: Any) -> None:
    """Cluster genes or samples, and test which clusters are real.

    Chooses their number, measures stability and coherence, and looks for shared functions and promoter motifs.
    """
    from ..workflows.clusters import run_clusters
    from ._job import Job

    Job("clusters", run_clusters, **options).execute()


@click.command()
@click.argument("source", type=FILE, metavar="IN")
@click.argument("target", type=FILE, metavar="OUT")
@shared.read_options
@click.option("--groupby", metavar="COLUMN", help="Class labels, which a table gets as a row and a GCT as a CLS file.")
@click.option(
    "--r-class",
    metavar="CLASS",
    help="For an R file: ExpressionSet, SummarizedExperiment or SingleCellExperiment.",
)
@click.option("--spreadsheet", is_flag=True, help="For a table: guard ids, such as SEPT9, that Excel would rewrite.")
@shared.message_options
def convert(**options: Any) -> None:
    """Convert an expression file to another format.

    OUT ends in .h5ad, .zarr, .csv, .tsv, .gct, .rds or .rda. Values are never changed.
    """
    from ._files import convert_file

    convert_file(**options)
