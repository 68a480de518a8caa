"""Moved to the study."""

from ..study.labels import *  # noqa: F403
