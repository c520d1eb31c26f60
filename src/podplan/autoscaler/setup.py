"""All that stays the same from scan to scan and from run to run: release, settings and groups."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property

from podplan.autoscaler.filters import Filters
from podplan.autoscaler.flags import OPTION, FlagReading, read_flags, split_arguments
from podplan.autoscaler.hosted import host_of, hosted_assumption, hosted_flags
from podplan.autoscaler.installed import Installed, installed_autoscaler
from podplan.autoscaler.priorities import CONFIG_MAP, Priorities, read_priorities
from podplan.autoscaler.releases import NEWEST, OLDEST, AutoscalerRelease, nearest_release
from podplan.autoscaler.settings import Settings
from podplan.autoscaler.taints import TaintRules
from podplan.cluster.arrays import Memo
from podplan.objects.caveats import Assumption, Unknown
from podplan.objects.inventory import Inventory
from podplan.objects.node import Node
from podplan.objects.node_groups import MADE_FOR_GROUP, NodeGroup
from podplan.objects.policies import ConfigMap
from podplan.objects.providers import ManagedProvider
from podplan.objects.times import format_duration
from podplan.objects.versions import Version

VERSION_OPTION = "--autoscaler-version"
# Several states of each node of the largest cluster.
_MEMBERS_KEPT = 2**15


@dataclass(eq=False)
class AutoscalerSetup:
    """To try a change, make another with `dataclasses.replace`."""

    release: AutoscalerRelease
    settings: Settings
    # Those that the autoscaler leaves alone too: the cloud still replaces their instances.
    groups: list[NodeGroup]
    priorities: Priorities = ()
    # The command line, and the ref of the object that holds it if it was read from the cluster.
    arguments: tuple[str, ...] = ()
    source: str = ""
    running: bool = True
    assumptions: list[Assumption] = field(default_factory=list)
    unknowns: list[Unknown] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # The service that runs the autoscaler out of sight, and so chooses its flags and its release.
    host: ManagedProvider | None = None

    def __post_init__(self) -> None:
        self._owners: dict[str, NodeGroup | None] = {}
        # What scans have made of single nodes, and a number for each kind of node that they have met.
        self.members, self.copies = Memo(_MEMBERS_KEPT), Memo()
        self.node_kinds: dict[Hashable, int] = {}

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Another process gets none of the caches."""
        return AutoscalerSetup, tuple(getattr(self, each.name) for each in fields(self))

    @cached_property
    def by_name(self) -> dict[str, NodeGroup]:
        return {group.name: group for group in self.groups}

    @cached_property
    def managed(self) -> list[NodeGroup]:
        return [group for group in self.groups if group.autoscaled and self.running]

    @cached_property
    def filters(self) -> Filters:
        return Filters(self.release, sees_devices=self.settings.enable_dynamic_resource_allocation)

    @cached_property
    def taints(self) -> TaintRules:
        return TaintRules(self.settings, self.release)

    @cached_property
    def group_settings(self) -> dict[str, Settings]:
        reads_options = {group.name: self.release.option_tags or group.provider != "aws" for group in self.groups}
        return {
            group.name: self.settings.with_options(group.options) if reads_options[group.name] else self.settings
            for group in self.groups
        }

    @cached_property
    def pool_zones(self) -> dict[str, list[NodeGroup]]:
        """For each group, the groups of its GKE pool, one for each zone. Any other group stands alone."""
        pools: defaultdict[tuple[str, str], list[NodeGroup]] = defaultdict(list)
        for group in self.groups:
            in_pool = group.address.pool and (self.host == "gke" or group.address.format == "gke")
            pools[(group.address.pool, "") if in_pool else ("", group.name)].append(group)
        return {group.name: zones for zones in pools.values() for group in zones}

    def size_elsewhere(self, group: NodeGroup, size_of: Callable[[str], int]) -> int:
        """What the pool's other zones take of the limits that they share with this group."""
        return (
            sum(size_of(each.name) for each in self.pool_zones[group.name] if each is not group) if group.totals else 0
        )

    def is_at_minimum(self, group: NodeGroup, size_of: Callable[[str], int]) -> bool:
        least = group.totals.min_size - self.size_elsewhere(group, size_of) if group.totals else 0
        return size_of(group.name) <= max(least, group.min_size)

    def group_of(self, node: Node) -> NodeGroup | None:
        if made_for := node.metadata.annotations.get(MADE_FOR_GROUP):
            return self.by_name.get(made_for)
        name = node.metadata.name
        if name not in self._owners:
            self._owners[name] = next((group for group in self.groups if group.owns(node)), None)
        return self._owners[name]


def command_line(inventory: Inventory, arguments: str | None) -> tuple[str, ...]:
    """What the user gave, else what the cluster's autoscaler runs with."""
    if arguments is not None:
        return split_arguments(arguments)
    installed = installed_autoscaler(inventory)
    return installed.arguments if installed else ()


def autoscaler_setup(
    groups: Sequence[NodeGroup],
    inventory: Inventory,
    cluster_version: Version,
    arguments: str | None = None,
    version: str | None = None,
) -> AutoscalerSetup:
    installed = installed_autoscaler(inventory)
    known = Version.parse(version) if version else installed.version if installed else None
    wanted = known or Version.parse(f"{cluster_version.major}.{cluster_version.minor}")
    release = nearest_release(wanted)
    source = installed.ref if installed and arguments is None else ""
    words = command_line(inventory, arguments)
    if host := None if installed else host_of(inventory, groups):
        words = (*hosted_flags(host, groups, release), *words)
    flags = read_flags(words, release, source or OPTION)
    setup = AutoscalerSetup(
        release, flags.settings, list(groups), (), words, source, unknowns=flags.unknowns, host=host
    )
    if known is None:
        summary = f"cluster-autoscaler is taken to be {release.version}, to match Kubernetes."
        setup.assumptions.append(Assumption(summary, VERSION_OPTION))
    if wanted.follows(NEWEST):
        summary = f"cluster-autoscaler {wanted} behaves as {NEWEST}, the newest that podplan knows."
        setup.assumptions.append(Assumption(summary, VERSION_OPTION))
    elif wanted != release.version:
        summary = f"cluster-autoscaler {wanted} is outside {OLDEST} to {NEWEST}; {release.version} stands in for it."
        setup.unknowns.append(Unknown(summary, id="autoscaler-setting"))
    if source and installed and not installed.running:
        setup.running = False
        setup.assumptions.append(Assumption(f"{source} has 0 replicas, so no group is scaled.", OPTION))
    _state_defaults(setup, flags, installed if source else None)
    _read_expanders(setup, inventory)
    return setup


def _state_defaults(setup: AutoscalerSetup, flags: FlagReading, installed: Installed | None) -> None:
    settings = setup.settings
    if setup.host:
        setup.assumptions.append(hosted_assumption(setup.host, setup.groups))
    elif installed is None:
        notable = {
            "expander": f"the {settings.expander[0]} expander",
            "scan_interval": f"a scan every {format_duration(settings.scan_interval)}",
            "balance_similar_node_groups": "no balancing of groups",
            "scale_down_enabled": "scale-down on",
        }
        taken = ", ".join(words for name, words in notable.items() if name not in flags.given)
        summary = "The autoscaler's flags that were not given have their defaults" + (f": {taken}." if taken else ".")
        setup.assumptions.append(Assumption(summary, OPTION))
    empty = [group.name for group in setup.managed if group.desired_size == 0]
    if empty:
        listed = ", ".join(empty[:5]) + (f" and {len(empty) - 5} more" if len(empty) > 5 else "")
        summary = f"The autoscaler is taken to remember no earlier node of {listed}, as after a restart."
        setup.assumptions.append(Assumption(summary))


def _read_expanders(setup: AutoscalerSetup, inventory: Inventory) -> None:
    settings = setup.settings
    for name in ("price", "grpc"):
        if name in settings.expander:
            setup.unknowns.append(
                Unknown(
                    f"The {name} expander is not modelled; it is taken to pass every group.", id="autoscaler-setting"
                )
            )
    if "priority" not in settings.expander:
        return
    config_map = inventory.get(ConfigMap, CONFIG_MAP, settings.namespace)
    if config_map is None:
        summary = f"The priority expander has no ConfigMap {settings.namespace}/{CONFIG_MAP}, so it passes every group."
        if inventory.is_listed(ConfigMap):
            setup.notes.append(summary)
        else:
            remedy = f"kubectl get configmap -n {settings.namespace} {CONFIG_MAP} -o yaml"
            setup.unknowns.append(Unknown(summary, (), remedy, id="autoscaler-setting"))
        return
    try:
        setup.priorities = read_priorities(config_map)
    except ValueError as error:
        setup.notes.append(f"{config_map.ref}: {error}; the autoscaler ignores it, and passes every group")
