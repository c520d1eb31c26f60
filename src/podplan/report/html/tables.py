"""Works out the rows of the page's tables, so that the templates only lay them out."""

from dataclasses import dataclass

from podplan.report.model import NodeVerdict, Simulation
from podplan.report.picture import picture_of
from podplan.simulation.controllers.registry import controller_class


@dataclass
class WorkloadRow:
    workload: str
    before: int
    after: int
    nodes: int
    pending: int
    lowest_ready: int | None


@dataclass
class ScoreTable:
    nodes: list[NodeVerdict]
    # The plugins that tell the nodes apart, and the score of each other one.
    varying: list[str]
    same: dict[str, int]
    # All bars of plugins share one scale, so that their lengths compare.
    scale: int


def workload_rows(result: Simulation) -> list[WorkloadRow]:
    """List the workloads that the worst run touches, those in trouble first."""
    picture = picture_of(result)
    worst = result.outcomes[picture.worst]
    troubled = [*(finding.subject for finding in result.findings if finding.severity != "info"), *worst.pending]
    rank = {workload: index for index, workload in enumerate(dict.fromkeys(troubled))}
    rows = []
    for workload, after in sorted(picture.placement_after.items()):
        before = picture.placement_before[workload]
        rows.append(
            WorkloadRow(
                workload=workload,
                before=sum(count for node, count in before.items() if node),
                after=sum(count for node, count in after.items() if node),
                nodes=len(after.keys() - {""}),
                pending=after.get("", 0),
                lowest_ready=worst.min_ready.get(workload),
            )
        )
    rows.sort(key=lambda row: (rank.get(row.workload, len(rank)), controller_class(row.workload).one_pod_per_node))
    return rows


def score_table(verdicts: list[NodeVerdict]) -> ScoreTable:
    nodes = [node for node in verdicts if node.feasible]
    tables = [node.scores or {} for node in nodes]
    plugins = dict.fromkeys(plugin for table in tables for plugin in table)
    values = {plugin: {table.get(plugin, 0) for table in tables} for plugin in plugins}
    varying = [plugin for plugin in plugins if len(values[plugin]) > 1] or list(plugins)
    same = {plugin: max(values[plugin]) for plugin in plugins if plugin not in varying}
    return ScoreTable(nodes, varying, same, max([1, *(max(values[plugin]) for plugin in varying)]))


def reasons_of(verdicts: list[NodeVerdict]) -> list[tuple[str, list[str]]]:
    """List each reason with the nodes that it rejects, the commonest first. A node may have several."""
    nodes: dict[str, dict[str, None]] = {}
    for node in verdicts:
        for rejection in node.rejections or ():
            nodes.setdefault(rejection.reason.removeprefix("node(s) "), {})[node.name] = None
    return sorted(((reason, list(names)) for reason, names in nodes.items()), key=lambda row: -len(row[1]))
