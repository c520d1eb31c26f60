"""Why the API server refuses a request to write an object, apart from what is wrong with the object itself.

Upstream: staging/src/k8s.io/apiserver/pkg/admission/plugin, namespace/lifecycle and resourcequota.
"""

from collections.abc import Iterator, Sequence

from podplan.objects.caveats import Unknown
from podplan.objects.devices import ADMIN_ACCESS, AnyClaim
from podplan.objects.inventory import Inventory
from podplan.objects.last_applied import managing_tool
from podplan.objects.meta import KubeObject, ObjectMeta
from podplan.objects.object_quotas import Overdraft, limits_on, overdraft
from podplan.objects.policies import Namespace, ResourceQuota, Service
from podplan.objects.quantity import parse_quantity
from podplan.objects.served import served_versions
from podplan.objects.workloads import ReplicaSet, Workload
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.engine.api_server import ApiServer
from podplan.simulation.symptoms import ApplyRefused

_BUILT_IN_NAMESPACES = ("default", "kube-system", "kube-public", "kube-node-lease")


def version_refusal(obj: KubeObject, api: ApiServer) -> ApplyRefused | None:
    release = api.state.release
    served = served_versions(obj, release)
    if not served or not obj.api_version or obj.api_version in served:
        return None
    problem = f"Kubernetes {release.version} does not serve {obj.kind} at {obj.api_version}"
    if managing_tool(obj.metadata.labels, obj.metadata.annotations) == "Helm":
        summary = f"{problem}. A chart may choose the version only when Helm can ask the cluster."
        remedy = f"Render it with helm template --api-versions {served[0]}/{obj.kind} --kube-version {release.version}."
        api.note_unknown(Unknown(summary, (obj.ref,), remedy, id="api-server-may-refuse"))
        return None
    return ApplyRefused("version", problem, ("apiVersion",), served[0], subject=obj.ref)


def creation_refusal(obj: KubeObject, api: ApiServer) -> ApplyRefused | None:
    if not obj.namespaced:
        return None
    namespace, path = api.state.inventory.get(Namespace, obj.namespace), ("metadata", "namespace")
    if namespace and namespace.terminating:
        return ApplyRefused("terminating", f"namespace {obj.namespace} is being deleted", path, subject=obj.ref)
    if namespace is None and _is_absent(obj.namespace, api.start.facts.inventory):
        return ApplyRefused("namespace", f"namespace {obj.namespace} does not exist", path, subject=obj.ref)
    if isinstance(obj, AnyClaim) and namespace and namespace.metadata.labels.get(ADMIN_ACCESS) != "true":
        asking = [at for at, each in enumerate(obj.devices.requests) if each.exactly and each.exactly.admin_access]
        if asking:
            problem = f"adminAccess needs the label {ADMIN_ACCESS}=true on namespace {obj.namespace}"
            at = (*obj.devices_path, "requests", asking[0], "exactly", "adminAccess")
            return ApplyRefused("admission", problem, at, subject=obj.ref)
    return quota_refusal(obj, None, api)


def quota_refusal(obj: KubeObject, live: KubeObject | None, api: ApiServer) -> ApplyRefused | None:
    """Of the objects that exist, only a Service can come to cost more."""
    excess = _quota_excess(obj, api, live) if live is None or isinstance(obj, Service) else None
    return _over_quota(excess, obj.ref) if excess else None


def configuration_refusals(written: Sequence[KubeObject], found: Inventory) -> Iterator[ApplyRefused | Unknown]:
    """Count new ConfigMaps and Secrets. A quota's status may count some that the input lacks, and these may be they."""
    new: dict[tuple[str, str], list[str]] = {}
    for obj in written:
        if obj.ref not in found.configuration:
            new.setdefault((obj.kind, obj.namespace), []).append(obj.ref)
    for (kind, namespace), refs in new.items():
        plural = f"{kind.lower()}s"
        for quota, key in limits_on((plural, f"count/{plural}"), namespace, found.all(ResourceQuota)):
            seen = sum((each.kind, each.namespace) == (kind, namespace) for each in found.configuration.values())
            unseen, hard = (
                max(0, parse_quantity(quota.status.used.get(key, 0)) - seen),
                parse_quantity(quota.spec.hard[key]),
            )
            excess = Overdraft(quota, key, seen + unseen + len(refs))
            if len(refs) > unseen and seen + len(refs) > hard:
                yield _over_quota(excess, refs[-1])
            elif excess.needed > hard:
                summary = f"The input does not show which of the manifests' {kind}s exist. If none does, {excess}."
                remedy = "Try it with kubectl apply --dry-run=server."
                yield Unknown(summary, (quota.ref,), remedy, id="api-server-may-refuse")


def _over_quota(excess: Overdraft, ref: str) -> ApplyRefused:
    return ApplyRefused(
        "quota", str(excess), ("spec", "hard", excess.key), excess.amount, excess.quota.ref, subject=ref
    )


def replica_set_excess(namespace: str, api: ApiServer) -> Overdraft | None:
    """The sets that the manifests before this one call for count too, although they are yet to be made."""
    one = ReplicaSet(metadata=ObjectMeta(namespace=namespace))
    owing = (each for each in api.owners.own.values() if isinstance(each, WorkloadController) and each.owes_replica_set)
    return _quota_excess(one, api, awaited=[one for each in owing if each.workload.namespace == namespace])


def _quota_excess(
    obj: KubeObject, api: ApiServer, live: KubeObject | None = None, awaited: Sequence[KubeObject] = ()
) -> Overdraft | None:
    """Find a quota that has no room for one more such object."""
    inventory = api.state.inventory
    quotas = [each for each in inventory.all(ResourceQuota) if each.namespace == obj.namespace]
    if not quotas or obj.kind == "Pod":
        return None
    others = {each.ref: each for each in inventory.all(type(obj))}
    if isinstance(obj, Workload):
        made = (each.workload for each in api.owners.controllers.values() if isinstance(each, WorkloadController))
        others |= {each.ref: each for each in made if each.kind == obj.kind}
    if isinstance(obj, Service) and any("services" in key for each in quotas for key in each.spec.hard):
        api.kinds_read.add(Service)
    return overdraft(obj, [*others.values(), *awaited], quotas, live)


def _is_absent(namespace: str, found: Inventory) -> bool:
    """An input without any Namespace says nothing about them, and a namespace that holds something exists."""
    if namespace in _BUILT_IN_NAMESPACES or not found.objects.get(Namespace.kind_key):
        return False
    return all(namespace != each for named in found.objects.values() for each, _ in named)
