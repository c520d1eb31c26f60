"""Refuses what the API server would refuse, for the fields that podplan reads."""

from podplan.objects.validation.dispatch import validate, validate_readable
from podplan.objects.validation.values import MOST_REPLICAS

__all__ = ["MOST_REPLICAS", "validate", "validate_readable"]
