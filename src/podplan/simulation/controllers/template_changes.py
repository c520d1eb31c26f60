"""What a new pod template changes, where that rests on fields which podplan does not otherwise read.

A snapshot leaves those fields out, so it notes the result on the manifest's template.
"""

from typing import Any, Literal

from podplan.objects import labels
from podplan.objects.controller_revision import ControllerRevision
from podplan.objects.edits import whole_document
from podplan.objects.inventory import Inventory
from podplan.objects.selectors import from_label_selector, matches
from podplan.objects.server_defaults import canonical
from podplan.objects.values import dig
from podplan.objects.workloads import ReplicaSet, Workload
from podplan.simulation.controllers.faults import runs_alike
from podplan.simulation.controllers.revisions import differs_from_set
from podplan.sources.snapshot.allow_list import TEMPLATE_CHANGED

# What a container runs with, and how its image is fetched.
Part = Literal["program", "pull"]
# For each part, its fields in the pod and in a container.
_FIELDS: dict[Part, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "program": (
        ("volumes", "dnsConfig", "dnsPolicy", "hostAliases", "securityContext", "automountServiceAccountToken"),
        (
            *("command", "args", "env", "envFrom", "workingDir", "volumeMounts", "lifecycle", "securityContext"),
            *("livenessProbe", "readinessProbe", "startupProbe"),
        ),
    ),
    "pull": (("imagePullSecrets", "serviceAccountName"), ("imagePullPolicy",)),
}
# Charts restart their pods on a new configuration through an annotation with such a word in its key.
_DIGEST_WORDS = ("checksum", "hash")
_RETURNS_TO = "revision="


def note_for_snapshot(new: Workload, live: Workload, inventory: Inventory) -> str:
    """Return the value of TEMPLATE_CHANGED for a manifest that starts a rollout."""
    kinds: tuple[type[ReplicaSet | ControllerRevision], ...] = (ReplicaSet, ControllerRevision)
    earlier = [each for kind in kinds for each in inventory.all(kind) if belongs_to(each, new)]
    numbers = [f"{_RETURNS_TO}{_number(each)}" for each in earlier if has_template_of(each, new)]
    return " ".join(["true", *(part for part in _FIELDS if changes(part, new, live)), *numbers])


def changes(part: Part, new: Workload, old: Workload) -> bool:
    if new is old:
        return False
    if part == "program" and not runs_alike(new.spec.template.spec, old.spec.template.spec):
        return True
    ours, theirs = _written(new), _written(old)
    return _part_of(ours, part) != _part_of(theirs, part) if ours and theirs else part in _noted(new)


def runs_otherwise_than(revision: ControllerRevision, workload: Workload) -> bool:
    if revision.template and not runs_alike(revision.template.spec, workload.spec.template.spec):
        return True
    written = _written(workload)
    return bool(written) and _part_of(written, "program") != _part_of(canonical(revision.written_template), "program")


def belongs_to(earlier: ReplicaSet | ControllerRevision, workload: Workload) -> bool:
    """Whether the workload owns it, or would adopt it."""
    if earlier.namespace != workload.namespace:
        return False
    if earlier.metadata.controller:
        return earlier.controller_ref == workload.ref
    return matches(from_label_selector(workload.selector), earlier.metadata.labels)


def has_template_of(earlier: Workload | ControllerRevision, workload: Workload) -> bool:
    """Whether the workload's template is that of this ReplicaSet or ControllerRevision, as after a rollback."""
    if noted := _noted(workload):
        return f"{_RETURNS_TO}{_number(earlier)}" in noted
    if isinstance(earlier, ControllerRevision):
        written = _written(workload)
        return bool(written) and canonical(earlier.written_template) == written
    annotations = (each.spec.template.metadata.annotations for each in (earlier, workload))
    return next(annotations) == next(annotations) and differs_from_set(workload, earlier) is False


def _number(earlier: Workload | ControllerRevision) -> str:
    if isinstance(earlier, ControllerRevision):
        return str(earlier.revision)
    text = earlier.metadata.annotations.get(labels.REVISION, "")
    return text if text.isdecimal() else "0"


def _noted(workload: Workload) -> list[str]:
    return workload.spec.template.metadata.annotations.get(TEMPLATE_CHANGED, "").split()


def _written(workload: Workload) -> Any:
    return canonical(dig(whole_document(workload), *workload.template_path))


def _part_of(template: Any, part: Part) -> object:
    of_pod, of_container = _FIELDS[part]
    spec, annotations = template.get("spec", {}), dig(template, "metadata", "annotations") or {}
    containers = (*spec.get("containers", ()), *spec.get("initContainers", ()))
    digests = {key: value for key, value in annotations.items() if any(word in key.lower() for word in _DIGEST_WORDS)}
    return (
        [spec.get(name) for name in of_pod],
        [[container.get(name) for name in of_container] for container in containers],
        part == "program" and digests,
    )
