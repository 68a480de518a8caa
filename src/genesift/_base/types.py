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
#: Samples x genes: an array, a CSR or CSC matrix, or a ``study.matrix.Streamed``; from a user, any table of numbers.
Matrix: TypeAlias = Any
#: A value for each sample or gene: a list, an array, a Series or a Categorical.
Column: TypeAlias = Any
#: A number of folds, a scikit-learn splitter, (train, test) pairs, or each sample's fold.
Splitting: TypeAlias = Any
#: Named values of mixed kinds: parameters, keywords, or the single figures of a result.
Record: TypeAlias = dict[str, Any]
