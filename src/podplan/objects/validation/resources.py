"""Quantities, and the requests and limits that are made of them."""

from functools import lru_cache

from podplan.objects.meta import Quantity, Resources
from podplan.objects.origin import FieldPath
from podplan.objects.pod import ResourceRequirements
from podplan.objects.quantity import amount, parse_quantity
from podplan.objects.validation.names import KEY
from podplan.objects.validation.rules import Invalid, Rules

_BUILT_IN = ("cpu", "memory", "ephemeral-storage")


def check_quantity(quantity: Quantity | None, path: FieldPath) -> None:
    if quantity is not None and (problem := _problem(quantity)):
        raise Invalid(path, problem)


def check_quantities(resources: Resources, path: FieldPath) -> None:
    if any(map(_problem, resources.values())):
        for name, quantity in resources.items():
            check_quantity(quantity, (*path, name))


def check_container_resources(resources: Resources, path: FieldPath, rules: Rules) -> None:
    check_quantities(resources, path)
    if not rules.strict:
        return
    for name, quantity in resources.items():
        KEY.check(name, (*path, name))
        if "/" not in name and name not in _BUILT_IN and not _is_huge_pages(name):
            problem = "is not cpu, memory, ephemeral-storage or hugepages-SIZE, and has no prefix like nvidia.com/"
            raise Invalid((*path, name), problem)
        if _is_extended(name) and parse_quantity(quantity) < 2**40 and parse_quantity(quantity, milli=True) % 1000:
            raise Invalid((*path, name), f"must be a whole number, not {quantity}")
        if _is_huge_pages(name) and not _is_whole_pages(name.removeprefix("hugepages-"), quantity):
            raise Invalid((*path, name), f"{quantity} is not a whole number of such pages")


def check_requirements(resources: ResourceRequirements, path: FieldPath, rules: Rules) -> None:
    check_container_resources(resources.requests, (*path, "requests"), rules)
    check_container_resources(resources.limits, (*path, "limits"), rules)
    if not rules.strict:
        return
    names = resources.requests.keys() | resources.limits.keys()
    if any(map(_is_huge_pages, names)) and not names & {"cpu", "memory"}:
        raise Invalid(path, "huge pages need cpu or memory beside them")
    for name, request in resources.requests.items():
        at, limit = (*path, "requests", name), resources.limits.get(name)
        exact = _is_extended(name) or _is_huge_pages(name)
        if limit is None:
            if exact:
                raise Invalid(at, "needs an equal limit, because this resource cannot be overcommitted")
        elif exact and amount(name, request) != amount(name, limit):
            raise Invalid(at, f"{request} must equal the limit of {limit}: this resource cannot be overcommitted")
        elif amount(name, request) > amount(name, limit):
            raise Invalid(at, f"{request} is above the limit of {limit}")


def _is_extended(name: str) -> bool:
    return "/" in name and "kubernetes.io/" not in name


def _is_huge_pages(name: str) -> bool:
    return name.startswith("hugepages-")


def _is_whole_pages(page: str, quantity: Quantity) -> bool:
    return not _problem(page) and parse_quantity(page) > 0 and parse_quantity(quantity) % parse_quantity(page) == 0


@lru_cache(maxsize=16384)
def _problem(quantity: Quantity) -> str:
    try:
        return f"must not be negative, and is {quantity}" if parse_quantity(quantity) < 0 else ""
    except ValueError as error:
        return str(error)
