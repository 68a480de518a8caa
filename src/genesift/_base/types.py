"""Type aliases."""

from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]
FilePath: TypeAlias = str | PathLike[str]
#: Samples x genes: an array, a CSR or CSC matrix, or a ``stats.matrix.Streamed``.
Matrix: TypeAlias = Any
