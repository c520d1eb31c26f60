"""The API server refuses a manifest that is sound in itself, for what the cluster holds."""

from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.location import location_in
from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects.edits import Edit
from podplan.objects.meta import KubeObject, ObjectMeta
from podplan.objects.origin import dotted
from podplan.objects.phrases import named
from podplan.objects.policies import Namespace
from podplan.objects.validation.updates import IMMUTABLE
from podplan.simulation.symptoms import ApplyRefused


class ApiServerRefuses(Cause, frozen=True):
    id = "api-server-refuses"
    title = "The API server refuses a manifest"

    problem: str
    # What the user may not see in the manifest, as a sentence.
    background: str = ""
    # False for a restart or a scale.
    is_applied: bool = True

    def describe(self) -> str:
        refusal = f"The API server refuses {named(self.subject)}: {self.problem}."
        others = "kubectl still applies the other objects." if self.is_applied else ""
        return " ".join(filter(None, (refusal, self.background, others)))


def detect_refused_apply(symptom: ApplyRefused, scene: Scene) -> list[Link]:
    applied = [*scene.world.configuration.values(), *scene.rehearsal.applied]
    manifest = next((obj for obj in reversed(applied) if obj.ref == symptom.subject), None)
    if manifest is None:
        cause = ApiServerRefuses(symptom.problem, is_applied=False, subject=symptom.subject)
        policy, live = (scene.state.inventory.find(ref) for ref in (symptom.by, symptom.subject))
        return [Link(cause, location_in(policy, *symptom.path), _remedies(symptom, live) if live else [])]
    comes_later = any(isinstance(obj, Namespace) and obj.name == manifest.namespace for obj in applied)
    background, remedies = "", _remedies(symptom, manifest)
    if symptom.reason == "namespace" and comes_later:
        background = "Its Namespace comes later, and kubectl goes in order."
        remedies.insert(0, Remedy(f"Move namespace/{manifest.namespace} before the objects in it"))
    elif symptom.reason == "change" and not symptom.problem.endswith("lowered") and IMMUTABLE not in symptom.problem:
        background = "The apply keeps the live object's fields that no earlier manifest stated."
        remedies = [Remedy("Set the live field that clashes to null in the manifest, which removes it")]
    at_fault = scene.state.inventory.find(symptom.by) if symptom.by else manifest
    cause = ApiServerRefuses(symptom.problem, background, subject=symptom.subject)
    return [Link(cause, location_in(at_fault, *symptom.path), remedies)]


def _remedies(symptom: ApplyRefused, manifest: KubeObject) -> list[Remedy]:
    name, namespace = named(manifest.ref), manifest.namespace
    match symptom.reason:
        case "version":
            return [Remedy(f"Write {name} for {symptom.accepted}")]
        case "field":
            return [Remedy(f"Correct or remove {dotted(symptom.path) or 'that field'} of {name}")]
        case "policy":
            return [Remedy(f"Change {name} so that {named(symptom.by)} admits it")]
        case "namespace":
            cost = "If the name is misspelt, correct metadata.namespace instead."
            created = (Namespace("v1", ObjectMeta(namespace)),)
            return [Remedy(f"Create the namespace {namespace}", costs=(cost,), created=created)]
        case "terminating":
            return [Remedy(f"Wait until the namespace {namespace} is gone, and create it again")]
        case "quota":
            summary = f"Raise {symptom.path[-1]} of {named(symptom.by)} to {symptom.accepted}"
            return [Remedy(summary, harm=Harm.MINOR, edits=(Edit(symptom.by, symptom.path, symptom.accepted),))]
        case "change":
            cost = "What it holds or runs goes with it, unless it is deleted with --cascade=orphan."
            return [
                Remedy(f"Leave {dotted(symptom.path)} of {name} as it is in the cluster"),
                Remedy(f"Delete {name}, and then apply it", harm=Harm.DOWNTIME, costs=(cost,)),
            ]
    return [Remedy(f"Change {dotted(symptom.path)} of {name}, or the rule that refuses it")]
