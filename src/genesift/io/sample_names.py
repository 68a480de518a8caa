"""The forms that a sample's name takes in a matrix and in a sample sheet."""

import re
from collections.abc import Iterator, Sequence

from .tables.sheet import ID_RULES, loose

_FILE_ENDING = re.compile(
    r"([._](sorted|sortedbycoord|out|dedup|markdup)|[._]?aligned)*\.(cel|bam|sam|cram|txt|gpr)(\.gz)?$"
)
_BARCODE = re.compile(r"TCGA[-._][A-Z\d]{2}[-._][A-Z\d]{4}([-._]\d\d.*)?", re.IGNORECASE)
#: How long a TCGA barcode is up to the vial, the sample and the patient.
_VIAL, _SAMPLE, _PATIENT = 16, 15, 12


def _as_r_name(name: str) -> str:
    """What R's ``read.table`` makes of a column name."""
    return loose(re.sub(r"[^\w.]", ".", name if name[:1].isalpha() else f"X{name}"))


def _stem(name: str) -> str:
    return _FILE_ENDING.sub("", re.split(r"[/\\]", plain)[-1]) if _FILE_ENDING.search(plain := loose(name)) else plain


def _unpadded(name: str) -> str:
    """A whole number without leading zeros, or the ".0" that pandas adds in a column with gaps."""
    return whole.lstrip("0") if (whole := name.removesuffix(".0")).isdecimal() else name


def _barcode(name: str, length: int = _SAMPLE) -> str:
    """The start of a TCGA barcode, with its hyphens. Any other name stays as it is."""
    return re.sub("[._]", "-", name[:length].upper()) if _BARCODE.fullmatch(name) else name


SAMPLE_RULES = [
    *ID_RULES,
    (loose, _as_r_name),
    (_as_r_name, loose),
    (_stem, _stem),
    (_unpadded, _unpadded),
    (_barcode, _barcode),
]


def shared_start(names: Sequence[Sequence[str]]) -> int:
    """How many letters, or words, all begin with."""
    differ = [len(set(parts)) > 1 for parts in zip(*names, strict=False)]
    return [*differ, True].index(True)


def _cores(samples: Sequence[str]) -> list[str]:
    """The names without the words that all begin and end with: ``a`` for ``LFQ intensity a`` or ``a_count``."""
    words = [re.split(r"([ _.:/\\]+)", name) for name in samples]
    start, end = shared_start(words), shared_start([parts[::-1] for parts in words])
    return ["".join(parts[start : len(parts) - end]) for parts in words]


def other_names(samples: Sequence[str]) -> Iterator[list[str]]:
    """What else a sheet may call the samples, from the most exact to the least."""
    if any(map(_BARCODE.fullmatch, samples)):
        for length in (_VIAL, _SAMPLE, _PATIENT):
            yield [_barcode(name, length) for name in samples]
        return
    folders = [re.split(r"[/\\]", f"/{name}")[-2] or name for name in samples]
    for parts in (_cores(samples), folders):
        # Bare numbers would match a column of row numbers, and a shared part one of groups.
        if parts != list(samples) and len(set(parts)) == len(parts) and not any(map(str.isdecimal, parts)):
            yield parts


def tcga_patients(samples: Sequence[str]) -> list[str] | None:
    """The patient of each sample, if all are named by TCGA barcodes."""
    return [_barcode(name, _PATIENT) for name in samples] if all(map(_BARCODE.fullmatch, samples)) else None
