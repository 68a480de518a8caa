"""Rebuild data/bundled from the Bioconductor packages that R finds. See data/bundled/README.md."""

import json
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

HERE = Path(__file__).parent
OUT = HERE / "bundled"
BUDGET = 12_000_000
NAMESPACES = {"BP": "biological_process", "MF": "molecular_function", "CC": "cellular_component"}


def write(name: str, frame: pd.DataFrame, **encodings: str) -> None:
    table = pa.Table.from_pandas(frame, preserve_index=False)
    parquet.write_table(
        table,
        OUT / f"{name}.parquet",
        compression="brotli",
        compression_level=11,
        use_dictionary=[column for column in frame if frame[column].dtype == "category"],
        column_encoding=encodings or None,
        data_page_size=1 << 26,
        max_rows_per_page=len(frame),
        row_group_size=len(frame),
        write_statistics=False,
    )


def query(database: str, sql: str) -> pd.DataFrame:
    with closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as connection:
        return pd.read_sql(sql, connection)


def build_terms(go: str) -> pd.Index:
    terms = query(go, "select _id, go_id, term, ontology from go_term where go_id != 'all' order by go_id")
    row = pd.Index(terms["_id"])
    number = terms["go_id"].str[3:].astype("int32")
    namespace = terms["ontology"].map(NAMESPACES).astype("category")
    frame = pd.DataFrame({"number": number, "name": terms["term"], "namespace": namespace})
    write("go_terms", frame, number="DELTA_BINARY_PACKED")

    links = pd.concat(query(go, f"select * from go_{part.lower()}_parents") for part in NAMESPACES)
    edges = pd.DataFrame(
        {
            "child": row.get_indexer(links["_id"]).astype("int32"),
            "parent": row.get_indexer(links["_parent_id"]).astype("int32"),
            "relation": links["relationship_type"].map({"isa": "is_a", "part of": "part_of"}).astype("category").array,
        }
    )
    edges = edges[edges["relation"].notna() & (edges["parent"] >= 0)].sort_values(["child", "parent", "relation"])
    write("go_edges", edges, child="DELTA_BINARY_PACKED")

    merged = query(go, "select _id, secondary from go_synonym where secondary is not null order by secondary")
    frame = pd.DataFrame(
        {"number": merged["secondary"].str[3:].astype("int32"), "term": row.get_indexer(merged["_id"])}
    )
    write("go_alt_ids", frame.astype("int32"), number="DELTA_BINARY_PACKED")
    return pd.Index(terms["go_id"])


def build_annotations(human: str, terms: pd.Index) -> None:
    genes = query(
        human,
        "select _id, cast(gene_id as integer) as entrez, symbol from genes join gene_info using (_id) "
        "where _id in (select _id from go) order by entrez",
    )
    row = pd.Index(genes["_id"])
    write("human_genes", genes[["entrez", "symbol"]], entrez="DELTA_BINARY_PACKED")

    # An Ensembl id that several genes claim goes to the one that Ensembl itself names, else to the oldest.
    ensembl = query(
        human,
        "select _id, ensembl_id from ensembl join genes using (_id) where _id in (select _id from go) "
        "order by (_id, ensembl_id) not in (select _id, ensembl_id from ensembl2ncbi), cast(gene_id as integer)",
    ).drop_duplicates("ensembl_id")
    frame = pd.DataFrame({"gene": row.get_indexer(ensembl["_id"]), "number": ensembl["ensembl_id"].str[4:]})
    frame = frame.astype("int32").sort_values(["gene", "number"])
    write("human_ensembl", frame, gene="DELTA_BINARY_PACKED", number="BYTE_STREAM_SPLIT")

    # A former symbol counts only if no other gene has or had it.
    aliases = query(
        human,
        "select _id, min(alias_symbol) as alias from alias "
        "where upper(alias_symbol) not in (select upper(symbol) from gene_info) "
        "group by upper(alias_symbol) having count(distinct _id) = 1",
    )
    frame = pd.DataFrame({"gene": row.get_indexer(aliases["_id"]).astype("int32"), "alias": aliases["alias"]})
    frame = frame[(frame["gene"] >= 0) & frame["alias"].str.fullmatch(r"[A-Za-z][\w.-]{2,}")]
    write("human_aliases", frame.sort_values(["gene", "alias"]), gene="DELTA_BINARY_PACKED", alias="DELTA_BYTE_ARRAY")

    links = query(human, "select distinct _id, go_id from go")
    frame = pd.DataFrame({"gene": row.get_indexer(links["_id"]), "term": terms.get_indexer(links["go_id"])})
    assert (frame >= 0).all(axis=None)
    write("human_annotations", frame.astype("int32").sort_values(["gene", "term"]), gene="DELTA_BINARY_PACKED")


def build_leukemia(export: Path, human: str) -> None:
    samples = pd.read_csv(export / "samples.tsv", sep="\t", dtype=str, keep_default_na=False, na_values=["<NA>"])
    for name, kind, *levels in (line.split("\t") for line in (export / "columns.tsv").read_text().splitlines()):
        if kind == "integer":
            samples[name] = samples[name].astype("Int32")
        elif kind == "logical":
            samples[name] = samples[name].map({"TRUE": True, "FALSE": False}).astype("boolean")
        else:
            samples[name] = pd.Categorical(samples[name], categories=levels or None)
    mll = np.where(samples["mol.biol"] == "ALL1/AF4", "MLL", "other")
    samples["mll"] = pd.Categorical(mll, categories=["other", "MLL"])
    write("leukemia_samples", samples)

    probes = pd.read_csv(export / "probes.tsv", sep="\t", dtype=str)
    genes = query(human, "select * from genes join gene_info using (_id)").set_index("gene_id")
    accessions = query(human, "select accession, gene_id from accessions join genes using (_id)")
    accessions = accessions[accessions["accession"].isin(probes["accession"])].drop_duplicates()
    by_accession = accessions.drop_duplicates("accession", keep=False).set_index("accession")["gene_id"]
    current = probes["entrez"].where(probes["entrez"].isin(genes.index))
    entrez = current.fillna(probes["accession"].map(by_accession))
    print(f"{current.count()} probes keep their Entrez id; {entrez.count() - current.count()} get one by accession")
    frame = pd.DataFrame({"probe": probes["probe"], "entrez": entrez, "symbol": entrez.map(genes["symbol"])})
    write("leukemia_probes", frame.assign(description=entrez.map(genes["gene_name"])))

    # The doubles are kept bit for bit. Only their two leading bytes can be compressed, and best gene by gene.
    values = np.fromfile(export / "values.bin", dtype="<u2").reshape(len(samples), len(probes), 4)
    np.save(OUT / "leukemia_low_bits.npy", values[:, :, :3])
    write("leukemia_high_bits", pd.DataFrame({"bits": values[:, :, 3].T.ravel()}), bits="BYTE_STREAM_SPLIT")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        export = Path(folder)
        subprocess.run(["Rscript", HERE / "export.R", export], check=True)
        go, human, licence = (export / "paths.txt").read_text().splitlines()
        build_leukemia(export, human)
        build_annotations(human, build_terms(go))
        shutil.copyfile(licence, OUT / "Artistic-2.0.txt")
        dates = query(human, "select * from metadata").set_index("name")["value"]
        sources = dict(line.split("\t") for line in (export / "versions.tsv").read_text().splitlines())
        fetched = datetime.strptime(dates["GOEGSOURCEDATE"], "%Y-%b%d")
        # GO.db 3.20 does not say which release it holds, so the month in which it was made stands for that.
        sources |= {"go_release": dates["GOSOURCEDATE"] or f"{fetched:%Y-%m}", "annotation_date": f"{fetched:%Y-%m-%d}"}
        (OUT / "sources.json").write_text(json.dumps(sources, indent=2) + "\n")
    size = sum(path.stat().st_size for path in OUT.iterdir())
    print(f"{size:,} bytes")
    assert size < BUDGET


if __name__ == "__main__":
    main()
