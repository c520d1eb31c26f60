"""The object that a user would edit to change a workload's pods, and who may edit it."""

from dataclasses import dataclass
from typing import Any

from podplan.cluster.live_pod import LivePod
from podplan.cluster.terms import Term, terms_of
from podplan.diagnosis.location import Location, location_in
from podplan.diagnosis.scene import Scene
from podplan.objects import labels
from podplan.objects.affinity import PREFERRED, REQUIRED
from podplan.objects.edits import Edit, as_document
from podplan.objects.meta import KubeObject, owner_ref
from podplan.objects.origin import FieldPath
from podplan.objects.pod import Pod, PodSpec
from podplan.objects.refs import parse_ref
from podplan.objects.releases import Release
from podplan.objects.workloads import HorizontalPodAutoscaler, Workload
from podplan.scheduler.plugins.spread_rules import SpreadRule
from podplan.simulation.operations.apply import Apply

POD_SPEC = ("spec", "template", "spec")
CONSTRAINTS = "topologySpreadConstraints"
# Controllers set these, and they differ between the pods of one workload.
_PER_POD_LABELS = (labels.POD_TEMPLATE_HASH, labels.REVISION_HASH, labels.STATEFUL_POD_NAME, labels.POD_INDEX)


@dataclass(frozen=True)
class PodTarget:
    """Paths are relative to the pod's spec. What cannot be edited gives no edits, so its remedies are advice."""

    ref: str
    pod: LivePod
    written: Workload | Pod | None
    editable: bool
    release: Release

    @classmethod
    def of(cls, pod: LivePod, scene: Scene) -> "PodTarget":
        ref, release = scene.workload_of(pod), scene.state.release
        if workload := scene.workload(ref):
            return cls(ref, pod, workload, True, release)
        manifest = next((obj for obj in applied_objects(scene) if obj.ref == ref and isinstance(obj, Pod)), None)
        return cls(ref, pod, manifest or pod.found, manifest is not None, release)

    @classmethod
    def of_workload(cls, workload: str, scene: Scene) -> "PodTarget":
        """By its youngest pod, which has the newest rules."""
        pods = scene.world.owners.pods_of(workload, scene.state)
        return cls.of(max(pods, key=lambda pod: (not pod.terminating, pod.created, pod.id)), scene)

    @property
    def spec(self) -> PodSpec:
        if isinstance(self.written, Workload):
            return self.written.spec.template.spec
        return self.written.spec if self.written else self.pod.template.spec

    @property
    def selector(self) -> dict[str, Any]:
        """A labelSelector for all of its own pods."""
        if isinstance(self.written, Workload) and self.written.selector.match_expressions:
            return dict(self.written.spec.selector or {})
        own = self.written.selector.match_labels if isinstance(self.written, Workload) else self.pod.template.labels
        return {"matchLabels": {key: value for key, value in own.items() if key not in _PER_POD_LABELS}}

    def location(self, path: FieldPath | None = ()) -> Location:
        return Location(self.written.origin if self.written else None, (*self._prefix, *(path or ())))

    def setting(self, path: FieldPath | None, **fields: Any) -> tuple[Edit, ...]:
        """Edits that set fields of the block at `path`."""
        if path is None:
            return ()
        return tuple(edit for name, value in fields.items() for edit in self.edit((*path, name), value))

    def edit(self, path: FieldPath | None, value: Any) -> tuple[Edit, ...]:
        return (Edit(self.ref, (*self._prefix, *path), value),) if self.editable and path else ()

    def value_at(self, path: FieldPath) -> Any:
        value: Any = as_document(self.written) if self.written else None
        for step in (*self._prefix, *path):
            value = value and (value[step] if isinstance(step, int) else value.get(step))
        return value

    def rule_path(self, rule: SpreadRule) -> FieldPath | None:
        """None for a default of the scheduler, and for a rule that admission added."""
        for position, each in enumerate(self.spec.topology_spread_constraints):
            if each.topology_key == rule.key and (each.when_unsatisfiable == "DoNotSchedule") == rule.hard:
                return CONSTRAINTS, position
        return None

    def term_path(self, term: Term) -> FieldPath | None:
        """The block that holds the term's labelSelector and topologyKey."""
        affinity = self.spec.affinity
        rules = affinity and (affinity.pod_anti_affinity if term.anti else affinity.pod_affinity)
        if not rules:
            return None
        block = ("affinity", "podAntiAffinity" if term.anti else "podAffinity")
        paths: list[FieldPath] = [(*block, REQUIRED, position) for position in range(len(rules.required))]
        paths += [(*block, PREFERRED, n, "podAffinityTerm") for n, each in enumerate(rules.preferred) if each.weight]
        terms = [each for each in terms_of(affinity, self.pod.namespace, self.release) if each.anti == term.anti]
        return next((path for path, each in zip(paths, terms, strict=True) if _stems_from(term, each)), None)

    @property
    def _prefix(self) -> FieldPath:
        return ("spec", "template", "spec") if isinstance(self.written, Workload) else ("spec",)


def location_in_pod_spec(pod: LivePod, scene: Scene, *path: str | int) -> Location | None:
    if workload := scene.workload(scene.workload_of(pod)):
        return location_in(workload, *POD_SPEC, *path)
    return location_in(pod.found, "spec", *path)


def operator_of(obj: KubeObject | None) -> str:
    """The custom resource that manages the object, and would undo an edit to it."""
    target = obj.metadata.controller if obj else None
    ref = owner_ref(target, obj.namespace) if obj and target else ""
    return ref if parse_ref(ref).is_custom else ""


def editable(ref: str, scene: Scene) -> Workload | None:
    workload = scene.workload(ref)
    return workload if workload and workload.origin and not operator_of(workload) else None


def in_manifests(ref: str, scene: Scene) -> bool:
    """Whether the object comes with a step, so that nothing can be done to it before the rehearsal."""
    applies = (step.operation for step in scene.rehearsal.steps if isinstance(step.operation, Apply))
    return any(obj.ref == ref for each in applies for obj in each.objects)


def hpa_of(ref: str, scene: Scene) -> HorizontalPodAutoscaler | None:
    for hpa in scene.state.inventory.all(HorizontalPodAutoscaler):
        if hpa.target == ref:
            return hpa
    return None


def live_pods(ref: str, scene: Scene) -> list[LivePod]:
    return [pod for pod in scene.world.owners.pods_of(ref, scene.state) if not pod.terminating]


def replicas_of(ref: str, scene: Scene) -> int:
    owners = scene.world.owners
    if ref in owners.controllers:
        return owners.controllers[ref].replicas
    return sum(owners.controllers[each].replicas for each in owners.children.get(ref, ())) or len(live_pods(ref, scene))


def applied_objects(scene: Scene) -> list[KubeObject]:
    operations = (step.operation for step in scene.rehearsal.steps)
    return [obj for operation in operations if isinstance(operation, Apply) for obj in operation.objects]


def _stems_from(admitted: Term, written: Term) -> bool:
    """Admission adds clauses for matchLabelKeys, and changes nothing else."""
    narrowed = set(written.query.selector) <= set(admitted.query.selector)
    return narrowed and admitted._replace(query=written.query) == written
