"""What a cloud can launch for Karpenter: types with their sizes, labels and prices."""

from typing import NamedTuple

from podplan.objects.meta import Labels
from podplan.objects.quantity import Amounts


class Offering(NamedTuple):
    zone: str
    capacity_type: str
    # For one hour.
    price: float


class InstanceType(NamedTuple):
    name: str
    capacity: Amounts
    # Allocatable is the capacity less this.
    overhead: Amounts
    labels: Labels
    offerings: tuple[Offering, ...]
