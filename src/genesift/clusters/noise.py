"""Models of measurement noise, from which replicas of the data are drawn."""

from dataclasses import dataclass

import numpy as np

from .._base.errors import InputError
from .._base.types import Floats, Ints
from ..stats.moments import class_moments
from .profiles import Profiles

NOISES = ("gaussian", "anova")


@dataclass(frozen=True)
class Noise:
    """A replica is ``signal`` plus resampled ``residuals`` or, without them, Gaussian noise. NaN stays NaN."""

    signal: Profiles
    sd: float
    residuals: Floats | None = None

    def replica(self, rng: np.random.Generator) -> Profiles:
        shape = self.signal.values.shape
        values = rng.normal(0, self.sd, shape) if self.residuals is None else rng.choice(self.residuals, shape)
        values += self.signal.values
        return self.signal.with_values(values)


def gaussian_noise(profiles: Profiles, scale: float = 1.0) -> Noise:
    """Bittner's noise: its SD is the median of the SDs of the genes that vary."""
    sds = profiles.gene_sds()
    if not sds.any():
        raise InputError("No gene varies, so the size of the noise cannot be estimated. Check the layer given.")
    return Noise(profiles, scale * float(np.median(sds[sds > 0])))


def anova_noise(profiles: Profiles, conditions: Ints, scale: float = 1.0) -> Noise:
    """Kerr and Churchill's noise: gene-by-condition means, and the studentised residuals of all genes.

    ``conditions`` numbers each sample's condition; a sample with -1 is a condition of its own.
    """
    conditions = np.where(conditions >= 0, conditions, conditions.max() + np.cumsum(conditions < 0))
    by_sample = profiles.values.T if profiles.along_gene else profiles.values
    moments = class_moments(by_sample, conditions, conditions.max() + 1)
    fitted, n = np.where(np.isnan(by_sample), np.nan, moments.mean[conditions]), moments.count[conditions]
    replicated = (n > 1) & ~np.isnan(by_sample)
    if not replicated.any():
        raise InputError(
            "ANOVA noise needs replicates, but no condition in the replicates column has two samples. "
            "Give a column in which replicates share a value, or use noise='gaussian'."
        )
    residuals = scale * (by_sample - fitted)[replicated] / np.sqrt(1 - 1 / n[replicated])
    signal = profiles.with_values(np.ascontiguousarray(fitted.T if profiles.along_gene else fitted))
    return Noise(signal, float(np.sqrt(np.mean(residuals**2))), residuals)
