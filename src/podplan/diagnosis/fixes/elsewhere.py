"""A fix that only moves pods out of the way proves nothing, so the scenario is aimed at where they have gone."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from podplan.diagnosis.fixes.model import Stage
from podplan.diagnosis.fixes.runner import Runner
from podplan.simulation.engine.start import Start
from podplan.simulation.operations.drain import Drain
from podplan.simulation.operations.nodes import Fail
from podplan.simulation.rehearsal import Rehearsal, Step

_MOST_AIMS = 4


def hosts_of(workloads: Sequence[str], start: Start) -> Counter[str]:
    """Count these workloads' pods on each working node."""
    hosts: Counter[str] = Counter()
    for workload in workloads:
        hosts.update(start.replica_counts(workload).placement)
    present = start.state.nodes.row_of
    return Counter({node: hosts[node] for node in sorted(hosts) if node in present and node not in start.dead})


def aimed_elsewhere(
    without: Rehearsal, fixed: Rehearsal, workloads: Sequence[str], runner: Runner
) -> Iterator[tuple[Stage, Rehearsal]]:
    """Yield the scenario aimed at the nodes to which the fix moves pods, if it takes nodes away."""
    for index, step in enumerate(fixed.steps):
        if isinstance(operation := step.operation, Drain | Fail):
            before, after = (
                runner.settle(each.start, [earlier.operation for earlier in each.steps[:index]])
                for each in (without, fixed)
            )
            hosts = hosts_of(workloads, after)
            if hosts != hosts_of(workloads, before):
                for where, aimed in list(_aims(operation, hosts, after))[:_MOST_AIMS]:
                    steps = (*fixed.steps[:index], Step(aimed, step.at))
                    yield Stage("elsewhere", where), dataclasses.replace(fixed, steps=steps)
            return


def _aims(operation: Drain | Fail, hosts: Counter[str], start: Start) -> Iterator[tuple[tuple[str, ...], Drain | Fail]]:
    names = [node for node, _ in hosts.most_common()]
    if operation.zone and not operation.nodes:
        for zone in dict.fromkeys(start.state.nodes[node].zone for node in names):
            if zone not in ("", operation.zone):
                yield (zone,), replace(operation, zone=zone)
        return
    if operation.selector and not operation.nodes:
        # A whole pool goes, so the pods cannot have dodged within it.
        return
    if isinstance(operation, Drain):
        # Other pods on those nodes must not stop the drain before it has shown anything.
        operation = replace(operation, ignore_daemonsets=True, delete_emptydir_data=True, force=True)
    count = len(operation.nodes)
    for first in range(0, len(names), count):
        nodes = tuple(names[first : first + count])
        if not set(nodes) <= set(operation.nodes):
            yield nodes, replace(operation, nodes=nodes, selector="", zone="")
