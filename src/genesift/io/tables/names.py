"""Ids and column names: tidying them, what they usually mean, and what spreadsheets do to them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from ..._base.errors import InputError, listing, warn

_MONTH = (
    "jan(uary)?|feb(ruary)?|mar(ch?)?|apr(il?)?|may|june?|july?|aug(ust)?|sep(t(ember)?)?|oct(ober)?|nov(ember)?"
    "|dec(ember)?"
)
_FORMULA = r"[=@\t\r\n]|\s+[=+@-]|[+-](?!(\d+\.?\d*)?\Z)"
_CONVERTED = rf"(({_MONTH})[- ]?\d{{1,4}}|\d\d?[- ]?({_MONTH})|0\d+|\+\d+|\d+e[+-]?\d+|\d{{12,}}|\d\d?([-/:]\d\d?)+)\Z"
#: Text that a spreadsheet would run or rewrite, after any number of guarding apostrophes.
_AT_RISK = re.compile(rf"'*({_FORMULA}|{_CONVERTED})", re.IGNORECASE)
_RUNS = re.compile(_FORMULA)
DATE = re.compile(
    rf"\d\d?[-. ]+({_MONTH}|mrz|okt|dez)([-. ]\d+)?|({_MONTH})-\d\d|\d{{4}}-\d\d-\d\d( 00:00:00)?"
    r"|\d\d?[/.]\d\d?[/.]\d{4}|\d\d?/\d\d?/\d\d|\d\.\d+E\+\d\d",
    re.IGNORECASE,
)
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00\u200b\ufeff]")


def _words(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


# These match a whole name in the form that `key` gives it.
SAMPLE_ID = _words(
    r"(sample|patient|subject|array|cell|specimen|library|case)s?(id|name|no|number|barcode)?|barcode|gsm|runid"
    r"|geoaccession|filename"
)
GENE_ID = _words(
    r"(ensembl|entrez|hgnc|ncbi|affy)?(gene|probe|probeset|feature|transcript|tracking|target|protein)s?"
    r"(id|name|symbol|accession|accessionnumber)?|(hgnc)?symbol|entrez(id)?|ensembl(id)?|y?orf|uniqid|uid|idref|accession"
)
ANY_ID = _words(GENE_ID.pattern, SAMPLE_ID.pattern, r"ids?|identifier|name|index|rownames?|unnamed0|x|time")
DESCRIPTION = _words(r".*(description|title|annotation|definition)|desc|gid")
LABEL = _words(
    r"(sample|tumou?r|cancer|cell)?(class|label|group|type|subtype)s?|condition|diagnosis|status|phenotype|treatment"
    r"|disease(state)?|outcome|response|target|cancer|tissue"
)
SAMPLE_FIELD = _words(
    LABEL.pattern, SAMPLE_ID.pattern, r"age|sex|gender|batch|stage|grade|replicate|timepoint|dose|eweight|eorder"
)
GENE_FIELD = _words(
    GENE_ID.pattern,
    DESCRIPTION.pattern,
    r"id|name|chr|chrom|chromosome|seqnames?|(gene|tx)?(start|end|stop)(bp|position)?|strand|width|gc(content)?",
    r"(gene|transcript|effective|eff)?length|gweight|gorder|basemean|aveexpr|logcpm|log2?(fc|foldchange)|lfcse",
    r"foldchange|stat|(adj)?[pq]val(ue)?|padj|fdr|cluster|taxid",
)
SUMMARY = _words(r"(grand|row|col|column)?(totals?|sums?|means?)|average|median|stdev|variance")
#: Per-sample flags and detection p-values that scanners put beside each column of values.
COMPANION = _words(r"(abs)?call\d*|.*detection(pval(ue)?|call)?\d*|.*(beadstderr|nbeads)")
#: A unit of expression, anywhere in a name as it is written.
UNIT = re.compile(
    r"(?i)(?<![a-z])(counts?|(?:num)?reads|[cft]pm|[fr]pkm|intensity|lfq|ibaq|abundance|coverage|(?:un)?stranded)(?![a-z])"
)
#: Forms that only the ids of genes have, and only those of samples. They match a name as it is written.
GENE_FORM = re.compile(
    r"ENS[A-Z]*[GT]\d+(\.\d+)?|\S+_at|ILMN_\d+|A_\d+_P\d+|[NX][MR]_\d+(\.\d+)?|Y[A-P][LR]\d{3}[WC]|FBgn\d+"
    r"|(?i:gene|probe|feature)[-_. ]?\d+"
)
SAMPLE_FORM = re.compile(r"(GSM|[SED]RR)\d+|(TCGA|GTEX)[-.].+|(?i:.+\.(cel|bam)(\.gz)?|(sample|patient)[-_. ]?\d+)")


def key(name: object) -> str:
    """A name without case, spaces or punctuation."""
    return keys([str(name)])[0]


def keys(cells: Sequence[str]) -> list[str]:
    """The :func:`key` of many names at once."""
    joined = unicodedata.normalize("NFKC", "\0".join(cells)).casefold().replace("_", "")
    return re.sub(r"[^\w\0]+", "", joined).split("\0") if cells else []


def family(name: str) -> str:
    """What ``S1`` and ``S22`` have in common."""
    return re.sub(r"\d+", "0", name)


def usual_family(cells: Sequence[str]) -> str | None:
    """The pattern that most names follow, as in S1, S2, S3."""
    found = Counter(filter(None, family("\0".join(cells[:2000])).split("\0"))).most_common(1)
    return found[0][0] if found and found[0][1] >= max(2, min(len(cells), 2000) / 2) else None


def _patterns(cells: Iterable[str]) -> Counter[str]:
    """How many names each pattern such as ``LFQ *`` or ``*_count`` picks."""
    cuts = [(name, cut) for name in cells for cut in re.finditer(r"[ _.:]+", name)]
    return Counter(side for name, cut in cuts for side in (f"{name[: cut.end()]}*", f"*{name[cut.start() :]}"))


def rival_columns(groups: list[list[str]]) -> InputError:
    """The error for groups of columns that cannot all be samples. It shows each by its pattern, if it has one."""
    shown, example = [], []
    for group in sorted(groups, key=len, reverse=True):
        found = _patterns(group) - _patterns(name for other in groups if other is not group for name in other)
        best = max(found, key=lambda pattern: (found[pattern], len(pattern)), default="")
        if found[best] > max(1, len(group) / 2):
            example.append(best)
        shown.append(f"{best!r} ({found[best]} columns)" if best in example else listing(group, 4))
    return InputError(
        f"Its columns hold different measures: {'; '.join(shown[:8])}. Pick the samples' with a pattern, such as "
        f"columns={[*example, groups[0][0]][0]!r}. If it is one sample's file, give the folder that holds them all."
    )


def protect(text: str, conversions: bool = True) -> str:
    """Put an apostrophe before text that a spreadsheet would run or, with ``conversions``, rewrite."""
    at_risk = _AT_RISK if conversions or text.startswith("'") else _RUNS
    return f"'{text}" if at_risk.match(text) else text


def unprotect(text: str) -> str:
    """Undo :func:`protect`."""
    return text[1:] if text.startswith("'") and _AT_RISK.match(text, 1) else text


def clean(cells: list[str]) -> list[str]:
    """Trim cells, compose their accents, and drop invisible characters and guarding apostrophes."""
    joined = "".join(cells)
    if not (joined.isascii() and joined.isprintable()):
        cells = [unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).replace("\xa0", " ") for cell in cells]
    cells = [cell.strip() for cell in cells]
    if '="' in joined:  # the other way to keep text in Excel
        cells = [re.sub(r'^="([^"]*)"$', r"\1", cell) for cell in cells]
    return [unprotect(cell) for cell in cells] if "'" in joined else cells


def unique(names: Iterable[str], joint: str = "-") -> list[str]:
    """Number the repeats of each name, avoiding names that are already there: A, A-1, B."""
    result = list(names)
    taken, repeats = set(result), dict[str, int]()
    if len(taken) < len(result):
        for position, name in enumerate(result):
            if name in repeats:
                while result[position] in taken:
                    repeats[name] += 1
                    result[position] = f"{name}{joint}{repeats[name]}"
                taken.add(result[position])
            repeats.setdefault(name, 0)
    return result


def report_dates(genes: Sequence[str]) -> None:
    """Warn of gene ids that Excel has turned into dates, day numbers or powers of ten."""
    dates = list(filter(DATE.fullmatch, re.findall(r"\n(\w{1,9}[-./ ].*)", "\n".join(["", *genes]))))
    digits = list(filter(str.isdecimal, genes))
    if len(digits) < len(genes) / 5:
        dates += [gene for gene in digits if len(gene) == 5 and 36_500 < int(gene) < 50_000]
    if dates:
        warn(
            f"{len(dates):,} gene id(s) look like dates or numbers that Excel made from names such as SEPT9 and "
            f"MARCH1: {listing(dates)}. They are kept as they stand; restore them from the original file."
        )
