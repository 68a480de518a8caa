"""Moved to the study."""

from ..study.matrix import *  # noqa: F403
