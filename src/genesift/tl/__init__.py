"""Tools: each reads an AnnData, runs one analysis and stores the result in it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
