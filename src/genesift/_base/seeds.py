"""Seeds. Public functions take ``random_state=0``; tasks get child seeds before they are dispatched."""

import numpy as np


def child_seeds(random_state: int | None, n: int) -> list[int]:
    """Derive ``n`` independent seeds, valid for NumPy, numba and scikit-learn."""
    return [int(seed) >> 1 for seed in np.random.SeedSequence(random_state).generate_state(n)]
