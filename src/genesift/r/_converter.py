"""Conversion rules for rpy2, which apply only where they are asked for."""

from typing import Any

from anndata import AnnData

from ..io.r.to_r import fitting_class
from ._convert import to_anndata, to_r
from ._session import rinterface, session


def converter(base: Any = None) -> Any:
    """Return an rpy2 converter that exchanges AnnData with Bioconductor's containers.

    An AnnData becomes the class that it came from, or else the simplest one that holds it. Nothing global changes:
    the rules apply inside ``with converter.context():``. In a notebook, ``%load_ext genesift.r`` gives them to
    ``%%R``.

    Parameters
    ----------
    base
        The converter for everything else; by default rpy2's own.

    Examples
    --------
    >>> from rpy2 import robjects
    >>> with gs.r.converter().context():
    ...     part = robjects.r("function(x) x[1:20, 1:5]")(gs.datasets.leukemia()[:8, :50])
    >>> part.shape
    (5, 20)
    """
    ri = rinterface()
    from rpy2 import robjects

    base = base or robjects.default_converter
    rules = robjects.conversion.Converter("genesift", template=base)
    otherwise = base.rpy2py.dispatch(ri.SexpS4)

    def from_s4(r_object: Any) -> Any:
        with session() as bridge:
            is_study = bridge["is_study"](r_object)[0]
        return to_anndata(r_object) if is_study else otherwise(r_object)

    rules.py2rpy.register(AnnData, lambda adata: to_r(adata, fitting_class(adata)))
    rules.rpy2py.register(ri.SexpS4, from_s4)
    return rules


def extend_magic(shell: Any) -> None:
    """Load rpy2's ``%%R`` and add the rules to its own converter."""
    rinterface()
    shell.extension_manager.load_extension("rpy2.ipython")
    magic = shell.magics_manager.registry["RMagics"]
    holder = getattr(magic, "options", magic)  # rpy2 3.6 moved it
    holder.converter = converter(holder.converter)
