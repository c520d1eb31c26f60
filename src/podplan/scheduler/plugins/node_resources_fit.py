"""A node must have room for the pod's requests and for one more pod.

An extended resource that a device class serves is left to DynamicResources on the nodes that have none of it.

Upstream: noderesources/fit.go.
"""

from functools import partial

from podplan.cluster.arrays import Mask, Memo
from podplan.cluster.devices.needs import served_resources
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.objects.node import Node
from podplan.objects.quantity import Amounts
from podplan.objects.releases import Release
from podplan.scheduler.evidence import Rejection, Shortfall
from podplan.scheduler.framework import Explainer, Filter

CORE_RESOURCES = ("cpu", "memory", "ephemeral-storage")


class NodeResourcesFit(Filter):
    name = "NodeResourcesFit"
    local = True

    def __init__(self, ignored: tuple[str, ...] = (), ignored_groups: tuple[str, ...] = ()) -> None:
        self._ignored = ignored
        self._ignored_groups = ignored_groups
        self._needs = Memo()

    def node_key(self, node: Node, state: ClusterState) -> object:
        return node.allocatable

    def filter(self, pod: Template, state: ClusterState) -> Mask:
        mask = state.free("pods") > 0
        served = served_resources(pod, state) if pod.may_need_devices else ()
        for resource, needed in self.needs_of(pod, state.release).items():
            enough = state.free(resource) >= needed
            mask &= enough | (state.nodes.allocatable(resource) == 0) if resource in served else enough
        return mask

    def explainer(self, pod: Template, state: ClusterState) -> Explainer:
        served = served_resources(pod, state)
        columns = [
            (resource, needed, state.free(resource), state.nodes.allocatable(resource))
            for resource, needed in ({"pods": 1} | self.needs_of(pod, state.release)).items()
        ]
        return lambda row: [
            self._rejection(Shortfall(resource, needed, int(free[row]), int(allocatable[row])), state.release)
            for resource, needed, free, allocatable in columns
            if free[row] < needed and (allocatable[row] or resource not in served)
        ]

    def _rejection(self, shortfall: Shortfall, release: Release) -> Rejection:
        if shortfall.resource == "pods":
            return Rejection(self.name, "Too many pods", shortfall, resolvable=True)
        hopeless = release.oversized_request_unresolvable and shortfall.needed > shortfall.allocatable
        return Rejection(self.name, f"Insufficient {shortfall.resource}", shortfall, resolvable=not hopeless)

    def needs_of(self, pod: Template, release: Release) -> Amounts:
        return self._needs.get(pod) or self._needs.once(pod, partial(self._checked, pod.demand.real, release))

    def _checked(self, requests: Amounts, release: Release) -> Amounts:
        core = {resource: requests.get(resource, 0) for resource in CORE_RESOURCES}
        others = {resource: needed for resource, needed in requests.items() if resource not in core}
        if not others and not any(core.values()):
            return {}
        checked = {resource: needed for resource, needed in core.items() if needed or release.zero_request_checked}
        for resource, needed in others.items():
            group, slash, _ = resource.partition("/")
            ignored = slash and (resource in self._ignored or group in self._ignored_groups)
            if not ignored and (needed or release.zero_extended_request_checked):
                checked[resource] = needed
        return checked
