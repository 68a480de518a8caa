"""Exchange with a running R, and cross-checks in R. rpy2 is imported, and R started, on first use."""

from typing import Any

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def load_ipython_extension(shell: Any) -> None:
    """``%load_ext genesift.r``: let ``%%R -i adata -o result`` exchange AnnData and Bioconductor objects."""
    from ._converter import extend_magic

    extend_magic(shell)
