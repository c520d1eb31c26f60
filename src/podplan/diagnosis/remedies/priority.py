"""The remedy of giving a workload a higher priority."""

from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.edit_target import EditTarget
from podplan.objects.phrases import listed, named


def raise_priority(target: EditTarget, priority_class: str, victims: tuple[str, ...] = ()) -> Remedy:
    """`victims` are the pods that it would then preempt, where they are known."""
    summary = f"Give {named(target.ref)} the PriorityClass {priority_class}"
    costs = (f"It preempts {listed(victims)}.",) if victims else ()
    return Remedy(summary, harm=Harm.MINOR, costs=costs, edits=target.edit(("priorityClassName",), priority_class))
