"""Karpenter treats a soft rule as a hard one while it can buy a node, so the rule adds nodes and keeps them."""

from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.edit_target import CONSTRAINTS, PodTarget
from podplan.diagnosis.remedies.karpenter_settings import set_karpenter
from podplan.diagnosis.scene import Scene
from podplan.karpenter.settings import Settings
from podplan.objects.affinity import PREFERRED
from podplan.objects.origin import FieldPath
from podplan.objects.phrases import counted, hourly, listed, named
from podplan.simulation.addons.karpenter.concerns import NodesUnconsolidated

_BLOCKS = {"podAntiAffinity": "anti-affinity", "podAffinity": "affinity", "nodeAffinity": "node affinity"}


class PreferenceCostsNodes(Cause, frozen=True):
    id = "preference-costs-nodes"
    title = "A soft placement rule makes Karpenter keep nodes"

    rules: tuple[str, ...]
    nodes: tuple[str, ...]
    price: float

    def describe(self) -> str:
        return (
            f"Karpenter holds to the {listed(self.rules) or 'preferences'} of {named(self.subject)} as if it were "
            f"required. That keeps {counted(len(self.nodes), 'little-used node')} ({listed(self.nodes)}), at "
            f"{hourly(self.price)}, from being consolidated."
        )


def detect_costly_preference(symptom: NodesUnconsolidated, settings: Settings, scene: Scene) -> Link:
    assert symptom.pod_id is not None
    target = PodTarget.of(scene.pod(symptom.pod_id), scene)
    paths: dict[FieldPath, str] = {
        ("affinity", block, PREFERRED): f"preferred {name}" for block, name in _BLOCKS.items()
    }
    paths = {path: name for path, name in paths.items() if target.value_at(path)}
    constraints = reversed(list(enumerate(target.spec.topology_spread_constraints)))
    paths |= {(CONSTRAINTS, n): "soft spread" for n, each in constraints if each.when_unsatisfiable != "DoNotSchedule"}
    rules = tuple(dict.fromkeys(paths.values()))
    remedies = []
    if settings.release.preference_policy:
        cost = "Karpenter then buys no node for any pod's preferences. The scheduler still heeds them."
        remedies.append(set_karpenter(settings, "--preference-policy=Ignore", cost))
    if paths:
        edits = tuple(edit for path in paths for edit in target.edit(path, None))
        cost = "The scheduler no longer heeds it either."
        remedies.append(Remedy(f"Remove the {listed(rules)} of {named(target.ref)}", Harm.MINOR, (cost,), edits=edits))
    cause = PreferenceCostsNodes(rules, symptom.nodes, symptom.price, subject=symptom.subject)
    return Link(cause, target.location(next(iter(paths), ())), remedies)
