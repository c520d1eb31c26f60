"""What a cloud can launch for Karpenter: types with their sizes, labels and prices."""

from typing import Annotated, Literal, NamedTuple, cast

from msgspec import Meta

from podplan.objects.meta import Fields, Labels, Resources
from podplan.objects.quantity import Amounts, as_quantities

CapacityType = Literal["on-demand", "spot", "reserved"]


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


class WrittenOffering(Fields, forbid_unknown_fields=True):
    """A way to get the type. The price is for one hour."""

    zone: str
    capacity_type: CapacityType
    price: Annotated[float, Meta(ge=0, le=1e9)]


class WrittenType(Fields, forbid_unknown_fields=True, kw_only=True):
    """An instance type. Allocatable is its capacity less its overhead."""

    name: str
    capacity: Resources
    overhead: Resources = {}
    # YAML makes booleans and numbers of unquoted values.
    labels: dict[str, str | bool | int] = {}
    offerings: tuple[WrittenOffering, ...]


def as_written(each: InstanceType) -> WrittenType:
    return WrittenType(
        name=each.name,
        capacity=as_quantities(each.capacity),
        overhead=as_quantities(each.overhead),
        labels=dict(each.labels),
        offerings=tuple(
            WrittenOffering(zone, cast("CapacityType", kind), price) for zone, kind, price in each.offerings
        ),
    )
