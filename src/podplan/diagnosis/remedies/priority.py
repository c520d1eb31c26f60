"""The remedy of giving a workload a higher priority."""

from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.edit_target import EditTarget
from podplan.objects.phrases import listed, named


class RaisePriority(Remedy, frozen=True):
    harm = Harm.MINOR

    workload: str
    priority_class: str
    # The pods that it would then preempt, where they are known.
    victims: tuple[str, ...]

    def describe(self) -> str:
        return f"Give {named(self.workload)} the PriorityClass {self.priority_class}"

    def costs(self) -> list[str]:
        return [f"It preempts {listed(self.victims)}."] if self.victims else []


def raise_priority(target: EditTarget, priority_class: str, victims: tuple[str, ...] = ()) -> Remedy:
    return RaisePriority(target.ref, priority_class, victims, edits=target.edit(("priorityClassName",), priority_class))
