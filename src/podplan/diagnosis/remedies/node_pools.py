"""Remedies that change a NodePool."""

from podplan.diagnosis.location import Location
from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.scene import Scene
from podplan.karpenter.pools import Pool
from podplan.karpenter.requirements import ALIASES, Values
from podplan.objects import labels
from podplan.objects.edits import Edit
from podplan.objects.phrases import listed, named

TEMPLATE = ("spec", "template", "spec")
REQUIREMENTS = (*TEMPLATE, "requirements")
DRIFTS = "The pool's nodes drift, and Karpenter replaces each of them."


def pool_location(pool: Pool, *path: str | int) -> Location:
    return Location(pool.written.origin, path)


def add_label(pool: Pool, key: str, value: str) -> Remedy:
    edit = Edit(pool.written.ref, ("spec", "template", "metadata", "labels", key), value)
    return Remedy(f"Give {named(pool.written.ref)} the label {key}={value}", Harm.MINOR, (DRIFTS,), edits=(edit,))


def allow_values(pool: Pool, values: dict[str, str], cost: str = "") -> list[Remedy]:
    """Widen each requirement that rules these label values out. A list gains the value; any other rule goes."""
    ref, requirements = pool.written.ref, pool.written.spec.template.spec.requirements
    edits, changes = [], []
    # From the end, so that a removal renumbers nothing that is still to be edited.
    for position, each in reversed(list(enumerate(requirements))):
        value = values.get(ALIASES.get(each.key, each.key))
        if value is None or value in Values.from_expression(each):
            continue
        if each.operator == "In":
            edits.append(Edit(ref, (*REQUIREMENTS, position, "values", len(each.values)), value))
            changes.append(f"allow {each.key}={value}")
        else:
            edits.append(Edit(ref, (*REQUIREMENTS, position)))
            changes.append(f"drop its requirement on {each.key}")
    summary = f"Let {named(ref)} {listed(reversed(changes))}"
    return [Remedy(summary, Harm.MINOR, (cost,) if cost else (), edits=tuple(edits))] if edits else []


def allow_type(pool: Pool, row: int) -> list[Remedy]:
    instance_type = pool.table.types[row]
    own = instance_type.labels | {labels.INSTANCE_TYPE: instance_type.name}
    return allow_values(pool, own, f"Other pods of the pool may then get types such as {instance_type.name} too.")


def drop_min_values(pool: Pool, key: str | None = None) -> list[Remedy]:
    """Remove minValues from the requirement on this key, or from all."""
    requirements = enumerate(pool.written.spec.template.spec.requirements)
    chosen = {position: each.key for position, each in requirements if each.min_values and key in (None, each.key)}
    edits = tuple(Edit(pool.written.ref, (*REQUIREMENTS, position, "minValues")) for position in chosen)
    summary = f"Remove minValues for {listed(chosen.values())} from {named(pool.written.ref)}"
    return (
        [Remedy(summary, Harm.MINOR, ("A launch then has fewer types to fall back on.",), edits=edits)] if edits else []
    )


def declare_what_settles_late(pool: Pool, scene: Scene) -> list[Remedy]:
    """Tell Karpenter of the taints that its new nodes start with, and of the labels that they come to have."""
    declared, ref = pool.written.spec.template.spec.startup_taints, pool.written.ref
    late = scene.world.cloud.late_in(pool.name)
    known = {(each.key, each.effect) for each in declared}
    taints = [each.taint for each in late if each.kind == "taint" and (each.key, each.effect) not in known]
    edits = tuple(Edit(ref, (*TEMPLATE, "startupTaints", n), each) for n, each in enumerate(taints, len(declared)))
    summary = f"Add {listed(map(str, taints))} to the startupTaints of {named(ref)}"
    remedies = [Remedy(summary, costs=(DRIFTS,), edits=edits)] if taints else []
    unknown = (each for each in late if each.kind == "label" and each.key not in pool.requirements.by_key)
    return remedies + [add_label(pool, each.key, each.value) for each in unknown if each.value]
