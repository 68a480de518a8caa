"""Make probabilities as sure as the calls turn out to be right."""

import numpy as np
from scipy.special import log_softmax

from .._base.types import Floats, Ints

_SLOPES = np.geomspace(1e-3, 4, 49)
_MOST_SAMPLES = 5000


def calibrating_slope(scores: Floats, codes: Ints) -> float:
    """The factor of held-out samples x classes scores whose softmax fits their classes best. It changes no call.

    As in Platt's scaling, each label is given one sample's worth of doubt, so that a perfect split has a finite slope.
    """
    step = len(codes) // _MOST_SAMPLES + 1
    scores, codes, n_classes = scores[::step], codes[::step], scores.shape[1]
    doubt = 1 / (len(codes) + 2)
    targets = np.where(codes[:, None] == np.arange(n_classes), 1 - doubt, doubt / (n_classes - 1))
    scores = np.maximum(scores - scores.max(axis=1, keepdims=True), -1e4)  # a fold may lack a class
    fits = (log_softmax(_SLOPES[:, None, None] * scores, axis=2) * targets).sum(axis=(1, 2))
    return float(_SLOPES[fits.argmax()])
