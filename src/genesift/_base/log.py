"""The package's logger, silent until an application gives it a handler, and its progress bars."""

import logging
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")

logger = logging.getLogger("genesift")
logger.addHandler(logging.NullHandler())


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Show a bar in a terminal or notebook once the work has taken a second."""
    from tqdm.auto import tqdm

    return tqdm(items, desc=description, total=total, delay=1, leave=False, disable=None)
