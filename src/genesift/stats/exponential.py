"""An exponential for kernels that the compiler can vectorise; the maths library's takes one value at a time."""

import numpy as np

from .._base.jit import jit


@jit
def exp(x: float) -> float:
    """``2**k * exp(r)`` with a small ``r``, for ``x`` up to 700. It is good to 1e-13, and never below ``exp(-700)``."""
    x = x if x > -700.0 else -700.0
    k = np.floor(x * 1.4426950408889634 + 0.5)
    r = x - k * 0.6931471805599453
    tail = 1 / 5040 + r * (1 / 40320 + r * (1 / 362880 + r * (1 / 3628800 + r * (1 / 39916800 + r * (1 / 479001600)))))
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720 + r * tail))))))
    return series * np.int64((np.int64(np.int32(k)) + 1023) << 52).view(np.float64)
