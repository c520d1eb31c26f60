"""The whole objects that admission's expressions read. A run holds typed pods, so a new pod's document is rebuilt."""

from collections.abc import Sequence
from typing import Any

from msgspec import json
from msgspec.structs import replace

from podplan.cluster.template import Template
from podplan.objects.admission_policies import NamedExpression, Request
from podplan.objects.cel.evaluation import Failed, Undecided
from podplan.objects.edits import whole_document
from podplan.objects.fields.stored import Plain, as_stored
from podplan.objects.kinds import KINDS
from podplan.objects.meta import KubeObject, Labels
from podplan.objects.pod import Pod
from podplan.objects.policies import Namespace
from podplan.objects.policy_evaluation import conditions_hold
from podplan.objects.refs import parse_ref
from podplan.objects.strategic_merge import three_way
from podplan.objects.values import dig
from podplan.objects.workloads import Workload
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.engine.api_server import ApiServer

# The fields that built-in admission, a controller or a fix may have set on the typed pod.
_ADMITTED = ("tolerations", "nodeSelector", "affinity", "priorityClassName", "priority", "overhead")
_TOKEN_PATH, _TOKEN_VOLUME = "/var/run/secrets/kubernetes.io/serviceaccount", "kube-api-access-xxxxx"


def request_on(obj: KubeObject, live: KubeObject | None, api: ApiServer) -> Request:
    kind = KINDS[obj.qualified_kind]
    group = kind.api_versions[0].rpartition("/")[0]
    around = api.state.catalog.namespace_labels(obj.namespace) if obj.namespaced else None
    if isinstance(obj, Namespace):
        around = _with_name(obj.name, obj.metadata.labels)
    labels = tuple(each.metadata.labels for each in (obj, live) if each)
    return Request("UPDATE" if live else "CREATE", group, kind.plural, obj.namespace, obj.name, labels, around)


def request_on_scale(workload: Workload, api: ApiServer) -> Request:
    """A Scale has none of its workload's labels."""
    request = request_on(workload, workload, api)
    return replace(request, resource=f"{request.resource}/scale", labels=({},))


def request_on_pod(pod: Template, name: str, api: ApiServer, *, evicting: bool = False) -> Request:
    """Without a name it gets one such as its controller would give it."""
    resource, labels = ("pods/eviction", {}) if evicting else ("pods", pod.labels)
    name = name or f"{parse_ref(pod.owner.ref).name}-xxxxx"
    return Request(
        "CREATE", "", resource, pod.namespace, name, (labels,), api.state.catalog.namespace_labels(pod.namespace)
    )


def inputs_for(request: Request, document: Plain | None, old: Plain | None, api: ApiServer) -> dict[str, Any]:
    """Leave out what the input does not show, so that an expression which reads it is undecided."""
    if document is None or api.state.inventory.partial:
        return {}
    group, _, version = str(document.get("apiVersion", "v1")).rpartition("/")
    resource, _, subresource = request.resource.partition("/")
    kind = {"group": group, "version": version, "kind": document.get("kind")}
    of = {"group": request.group, "version": version, "resource": resource}
    asked = {"operation": request.operation, "name": request.name, "dryRun": False}
    asked |= {"kind": kind, "requestKind": kind, "resource": of, "requestResource": of}
    asked |= {"subResource": subresource, "requestSubResource": subresource} if subresource else {}
    asked |= {"namespace": request.namespace} if request.namespace else {}
    inputs: dict[str, Any] = {"object": document, "request": asked}
    if old or request.operation == "CREATE":
        inputs["oldObject"] = old
    namespace = api.state.inventory.get(Namespace, request.namespace)
    around = stored_document(namespace) if namespace else None
    if around or not request.namespace:
        inputs["namespaceObject"] = around
    return inputs


def conditions_on_pod(
    conditions: Sequence[NamedExpression], pod: Template, evicted: str, api: ApiServer
) -> bool | None:
    """Whether a webhook's conditions hold or fail, for a new pod or the eviction of that name. None if undecided."""
    request = request_on_pod(pod, evicted, api, evicting=bool(evicted))
    document = eviction_document(request) if evicted else pod_document(pod, request, api)
    try:
        return conditions_hold(conditions, inputs_for(request, document, None, api))
    except Failed:
        return True
    except Undecided:
        return None


def stored_document(obj: KubeObject) -> Plain | None:
    """None if the input does not hold the whole object."""
    is_typed = obj.qualified_kind == obj.kind_key
    document = whole_document(obj) if is_typed else obj.origin and obj.origin.document()
    if not document:
        return None
    document["metadata"] |= {"name": obj.name} | ({"namespace": obj.namespace} if obj.namespace else {})
    if isinstance(obj, Namespace):
        document["metadata"]["labels"] = _with_name(obj.name, obj.metadata.labels)
    document = {"apiVersion": obj.api_version, "kind": obj.kind} | document
    return as_stored(document, obj.qualified_kind) if is_typed else document


def eviction_document(request: Request) -> Plain:
    metadata = {"name": request.name, "namespace": request.namespace}
    return {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata}


def scale_document(request: Request, replicas: int) -> Plain:
    metadata, spec = {"name": request.name, "namespace": request.namespace}, {"replicas": replicas} if replicas else {}
    return {"apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": metadata, "spec": spec}


def source_of(pod: Template, api: ApiServer) -> KubeObject | None:
    """Return what the pod is made from: its workload, its own manifest, or else a live pod like it."""
    controller = api.owners.controllers.get(_workload_of(pod, api))
    if isinstance(controller, WorkloadController):
        return controller.workload
    return api.pod_manifests.get(pod) or live_sibling(pod, api)


def live_sibling(pod: Template, api: ApiServer) -> Pod | None:
    """Return the most alike of the pods that were read."""
    pods = api.start.owners.pods_of(_workload_of(pod, api), api.start.state) if pod.owner.ref else []
    found = (each for each in pods if each.found)
    best = max(found, key=lambda each: (each.template is pod, each.owner == pod.owner.ref, each.created), default=None)
    return best.found if best else None


def is_copy(pod: Template, api: ApiServer) -> bool:
    """Whether the run has left the template of its workload as it was."""
    before, now = (owners.controllers.get(_workload_of(pod, api)) for owners in (api.start.owners, api.owners))
    if not (isinstance(before, WorkloadController) and isinstance(now, WorkloadController)):
        return before is not None
    old, new = before.workload, now.workload
    return now.generation <= before.generation or (old.source is new.source and old.spec.template == new.spec.template)


def pod_document(pod: Template, request: Request, api: ApiServer) -> Plain | None:
    """Return the pod as it is after the mutating admission, as far as its live siblings show that."""
    source, sibling = source_of(pod, api), live_sibling(pod, api)
    like = sibling and sibling.origin and sibling.origin.document()
    written = _template_document(source)
    if like and (source is sibling or is_copy(pod, api)):
        written = like
    elif like and written:
        before = api.start.owners.controllers.get(_workload_of(pod, api))
        old = _template_document(before.workload) if isinstance(before, WorkloadController) else None
        written = three_way(old, written, like)
    if not written:
        return None
    metadata: Plain = {"name": request.name, "namespace": pod.namespace, "labels": pod.labels}
    metadata["annotations"] = dig(written, "metadata", "annotations")
    if pod.owner.ref:
        owner = parse_ref(pod.owner.ref)
        known = KINDS.get(owner.qualified_kind)
        reference = {"apiVersion": known.api_versions[0] if known else "", "kind": owner.kind, "name": owner.name}
        owners = [reference | {"controller": True, "blockOwnerDeletion": True}]
        metadata["ownerReferences"] = owners if known else dig(written, "metadata", "ownerReferences")
        metadata["generateName"] = f"{owner.name}-"
    spec = _admitted(written.get("spec") or {}, pod, like is not None)
    spec["nodeName"] = dig(_template_document(source), "spec", "nodeName") if source is not sibling else None
    return as_stored({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}, "Pod")


def _template_document(source: KubeObject | None) -> Plain | None:
    path = source.template_path if isinstance(source, Workload) else ()
    template: Plain | None = dig(whole_document(source), *path) if source else None
    return template


def _admitted(written: Plain, pod: Template, was_live: bool) -> Plain:
    """Add to a pod spec what the typed one has from admission."""
    typed = json.decode(json.encode(pod.spec))
    usual = {"enableServiceLinks": True, "preemptionPolicy": pod.spec.preemption_policy or "PreemptLowerPriority"}
    spec = usual | written | {"serviceAccountName": pod.spec.service_account_name or "default"}
    spec |= {name: typed[name] for name in _ADMITTED if name in typed}
    spec.pop("ephemeralContainers", None)
    volumes = {each.get("name"): each for each in (*typed.get("volumes", ()), *(written.get("volumes") or ()))}
    token = []
    if not was_live and written.get("automountServiceAccountToken") is not False:
        sources = [{"serviceAccountToken": {"path": "token", "expirationSeconds": 3607}}]
        volumes[_TOKEN_VOLUME] = {"name": _TOKEN_VOLUME, "projected": {"sources": sources}}
        token = [{"name": _TOKEN_VOLUME, "mountPath": _TOKEN_PATH, "readOnly": True}]
    for field in ("containers", "initContainers"):
        whole = {each.get("name"): each for each in written.get(field) or ()}
        spec[field] = [_container(whole.get(each.get("name"), each), each, token) for each in typed.get(field, ())]
    return spec | {"volumes": list(volumes.values())}


def _container(written: Plain, typed: Plain, mounts: list[Any]) -> Plain:
    limits, requests = (dig(typed, "resources", side) or {} for side in ("limits", "requests"))
    resources = (written.get("resources") or {}) | {"limits": limits, "requests": limits | requests}
    mounts = [*(written.get("volumeMounts") or ()), *mounts]
    return written | {"image": typed.get("image"), "resources": resources, "volumeMounts": mounts}


def _workload_of(pod: Template, api: ApiServer) -> str:
    return api.owners.parents.get(pod.owner.ref, pod.owner.ref)


def _with_name(namespace: str, labels: Labels) -> Labels:
    return {"kubernetes.io/metadata.name": namespace} | labels
