"""Cross-checks of genesift's numbers in real R. They need ``Rscript``, but not rpy2."""

from .limma import check_limma
from .pamr import check_pamr
from .result import CheckResult
from .selectors import check_selectors
from .stam import check_stam

__all__ = ["CheckResult", "check_limma", "check_pamr", "check_selectors", "check_stam"]
