"""Everything about a pod that bears on scheduling. Equal pods share one template, and the work done for it."""

from collections.abc import Hashable
from functools import cached_property
from typing import NamedTuple

from podplan.cluster.terms import Term, terms_of
from podplan.objects.affinity import NodeAffinity, NodeSelector
from podplan.objects.meta import Labels
from podplan.objects.pod import PodSpec
from podplan.objects.pod_lifecycle import least_shutdown, least_startup
from podplan.objects.refs import parse_ref
from podplan.objects.releases import Release
from podplan.objects.requests import Demand, sidecars
from podplan.objects.selectors import Selector, combine, from_labels, from_requirements
from podplan.objects.storage import DiskSources

ANY_ADDRESS = "0.0.0.0"
# Carried once for each claim or disk of a pod.
VOLUME = "volume"
# Carried by a pod that has resource claims.
DEVICES = "devices"
# The node's name, as if it were a label. A space keeps it apart from real keys.
NAME_FIELD = "field metadata.name"


class Owner(NamedTuple):
    """A pod's direct controller."""

    ref: str = ""
    uid: str = ""
    # Set for the kinds whose selector feeds default spreading.
    selector: Selector = ()


class HostPort(NamedTuple):
    protocol: str
    port: int
    # None stands for "on whichever address".
    address: str | None


class DiskUse(NamedTuple):
    """An inline disk that pods on one node can share only if all read it."""

    disk: str
    read_only: bool


class ClaimUse(NamedTuple):
    namespace: str
    name: str


class PodSet:
    """Templates whose pods are counted together. A template that is listed twice counts twice."""

    def __init__(self) -> None:
        self.templates: list[Template] = []
        # The affinity terms, of any pod, that speak of this set.
        self.terms: list[Term] = []

    def add(self, template: "Template") -> None:
        self.templates.append(template)
        template.sets.append(self)


class Template:
    def __init__(
        self, namespace: str, labels: Labels, spec: PodSpec, owner: Owner, demand: Demand, release: Release
    ) -> None:
        self.namespace = namespace
        self.labels = labels
        self.spec = spec
        self.owner = owner
        self.is_daemon = parse_ref(owner.ref).is_daemon_set
        # False for a bare pod, and for a static one, which its node owns.
        self.has_controller = bool(owner.ref) and not parse_ref(owner.ref).is_node
        self.demand = demand
        self.priority = spec.priority or 0
        self.terms = terms_of(spec.affinity, namespace, release)
        claims = (volume.persistent_volume_claim for volume in spec.volumes)
        self.pvc_names = tuple(dict.fromkeys(claim.claim_name for claim in claims if claim))
        self.disks = tuple(use for volume in spec.volumes if volume.has_disk for use in _disk_uses(volume))
        self.host_ports = _host_ports(spec, release)
        # Whether it has resource claims, or extended resources that a device class could serve.
        self.may_need_devices = bool(spec.resource_claims) or "/" in "".join(demand.real)
        self.sets: list[PodSet] = []

    @property
    def tags(self) -> list[Hashable]:
        """What other pods' filters look for on this one."""
        ports = [tag for port in self.host_ports for tag in (port, port._replace(address=None))]
        claims = [ClaimUse(self.namespace, name) for name in self.pvc_names]
        volumes = len(claims) + sum(volume.has_disk for volume in self.spec.volumes)
        devices = [DEVICES] if self.spec.resource_claims else []
        return [*self.terms, *ports, *self.disks, *claims, *[VOLUME] * volumes, *devices]

    @cached_property
    def has_volumes(self) -> bool:
        """Whether it has a claim or an inline disk."""
        return VOLUME in self.tags

    @cached_property
    def least_startup(self) -> int:
        return least_startup(self.spec)

    @cached_property
    def least_shutdown(self) -> int:
        return least_shutdown(self.spec)

    @cached_property
    def node_affinity(self) -> NodeAffinity:
        return (self.spec.affinity and self.spec.affinity.node_affinity) or NodeAffinity()

    @cached_property
    def node_terms(self) -> tuple[Selector, ...]:
        """nodeSelector and required node affinity together: a node must match one of these."""
        selector = from_labels(self.spec.node_selector)
        return tuple(combine(selector, term) for term in node_terms(self.node_affinity.required))


def node_terms(selector: NodeSelector | None) -> tuple[Selector, ...]:
    """Alternatives, of which a node must match one. An empty term matches no node."""
    if selector is None:
        return ((),)
    terms = (
        combine(
            from_requirements(term.match_expressions),
            (clause._replace(key=NAME_FIELD) for clause in from_requirements(term.match_fields)),
        )
        for term in selector.node_selector_terms
    )
    return tuple(term for term in terms if term)


def _host_ports(spec: PodSpec, release: Release) -> tuple[HostPort, ...]:
    containers = (*spec.containers, *sidecars(spec, release)) if release.sidecar_host_ports else spec.containers
    return tuple(
        HostPort(port.protocol or "TCP", port.host_port or port.container_port, port.host_ip or ANY_ADDRESS)
        for container in containers
        for port in container.ports
        if port.host_port or spec.host_network
    )


def _disk_uses(volume: DiskSources) -> list[DiskUse]:
    if disk := volume.aws_elastic_block_store:
        return [DiskUse(f"EBS volume {disk.volume_id}", read_only=False)]
    if disk := volume.gce_persistent_disk:
        return [DiskUse(f"GCE disk {disk.pd_name}", disk.read_only)]
    if disk := volume.iscsi:
        return [DiskUse(f"iSCSI target {disk.iqn}", disk.read_only)]
    if disk := volume.rbd:
        return [DiskUse(f"RBD image {disk.pool}/{disk.image} at {each}", disk.read_only) for each in disk.monitors]
    return []
