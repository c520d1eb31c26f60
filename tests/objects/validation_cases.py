"""Manifests that differ from a valid one in a field or two, and the field that the API server names for each."""

import copy
from typing import NamedTuple

import yaml

from podplan.objects.edits import set_field

_CONTAINERS = "containers: [{name: main, image: app}]"
_WEB = "{app: web}"
_WORKLOAD = f"selector: {{matchLabels: {_WEB}}}, template: {{metadata: {{labels: {_WEB}}}, spec: {{{_CONTAINERS}}}}}"
_CLAIM = "{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"
_VALID = yaml.safe_load(f"""
Pod: {{apiVersion: v1, spec: {{{_CONTAINERS}}}}}
Node: {{apiVersion: v1}}
Namespace: {{apiVersion: v1}}
Deployment: {{apiVersion: apps/v1, spec: {{{_WORKLOAD}}}}}
DaemonSet: {{apiVersion: apps/v1, spec: {{{_WORKLOAD}}}}}
StatefulSet: {{apiVersion: apps/v1, spec: {{serviceName: web, {_WORKLOAD}}}}}
Job: {{apiVersion: batch/v1, spec: {{template: {{spec: {{restartPolicy: Never, {_CONTAINERS}}}}}}}}}
PodDisruptionBudget: {{apiVersion: policy/v1, spec: {{selector: {{}}}}}}
PriorityClass: {{apiVersion: scheduling.k8s.io/v1, value: 1}}
PersistentVolumeClaim: {{apiVersion: v1, spec: {_CLAIM}}}
PersistentVolume: {{apiVersion: v1, spec: {{accessModes: [ReadWriteOnce], capacity: {{storage: 1Gi}}, hostPath: {{path: /a}}}}}}
StorageClass: {{apiVersion: storage.k8s.io/v1, provisioner: example.test/disk}}
LimitRange: {{apiVersion: v1, spec: {{limits: [{{type: Container}}]}}}}
ResourceQuota: {{apiVersion: v1}}
HorizontalPodAutoscaler: {{apiVersion: autoscaling/v1, spec: {{maxReplicas: 3, scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: a}}}}}}
""")  # noqa: E501


class Case(NamedTuple):
    kind: str
    path: str
    value: str
    # The end of the path that is refused, or None if the manifest is accepted.
    refused: str | None

    def document(self):
        document = {"kind": self.kind, "metadata": {"name": "web"}, **copy.deepcopy(_VALID[self.kind])}
        steps = tuple(int(step) if step.isdigit() else step for step in self.path.split("."))
        set_field(document, steps, yaml.safe_load(self.value))
        return document

    def __str__(self):
        return f"{self.kind} {self.path.rpartition('.')[2]}={self.value}"


RESOURCES = "spec.containers.0.resources"
NODE_TERMS = "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms"
EXPRESSION = f"{NODE_TERMS}.0.matchExpressions.0"
PREFERRED_NODE = "spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution.0"
POD_TERM = "spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution.0"
SPREAD = "spec.topologySpreadConstraints"
HARD = "maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule"
SOFT = "maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway"
PORTS = "spec.containers.0.ports"

_TABLE = {
    "Pod": [
        ("metadata.name", "web.v1", None),
        ("metadata.name", "Web", "metadata.name"),
        ("metadata", "{generateName: web-}", None),
        ("metadata.labels", "{example.test/Tier_1: A.b}", None),
        ("metadata.labels", "{a/b/c: x}", "labels.a/b/c"),
        ("metadata.labels", "{app: 'two words'}", "labels.app"),
        ("metadata.labels", f"{{app: {'x' * 63}}}", None),
        ("metadata.labels", f"{{app: {'x' * 64}}}", "labels.app"),
        ("metadata.annotations", "{Example.Test/note: 'any text'}", None),
        ("metadata.creationTimestamp", "yesterday", "creationTimestamp"),
        ("spec.containers", "[]", "containers"),
        ("spec.containers.0.image", "null", "image"),
        ("spec.containers.1", "{name: main, image: app}", "containers[1].name"),
        ("spec.initContainers.0", "{name: main, image: app}", "initContainers[0].name"),
        ("spec.initContainers.0", "{name: mesh, image: app, restartPolicy: Always}", None),
        (RESOURCES, "{requests: {cpu: 0.5, memory: 1e9}, limits: {cpu: 500m}}", None),
        (RESOURCES, "{requests: {memory: 1GB}}", "requests.memory"),
        (RESOURCES, "{requests: {cpu: -1}}", "requests.cpu"),
        (RESOURCES, "{requests: {cpu: 501m}, limits: {cpu: 0.5}}", "requests.cpu"),
        (RESOURCES, "{requests: {CPU: 1}}", "requests.CPU"),
        (RESOURCES, "{limits: {nvidia.com/gpu: 1}}", None),
        (RESOURCES, "{requests: {nvidia.com/gpu: 1}}", "requests.nvidia.com/gpu"),
        (RESOURCES, "{requests: {nvidia.com/gpu: 1}, limits: {nvidia.com/gpu: 2}}", "requests.nvidia.com/gpu"),
        (RESOURCES, "{limits: {nvidia.com/gpu: 0.5}}", "limits.nvidia.com/gpu"),
        (RESOURCES, "{requests: {kubernetes.io/batch-cpu: 0.5}}", None),
        (RESOURCES, "{requests: {cpu: 1, hugepages-2Mi: 2Mi}}", "requests.hugepages-2Mi"),
        (RESOURCES, "{limits: {hugepages-2Mi: 2Mi}}", "resources"),
        (RESOURCES, "{limits: {cpu: 1, hugepages-2Mi: 3Mi}}", "limits.hugepages-2Mi"),
        (RESOURCES, "{limits: {cpu: 1, hugepages-2Mi: 4Mi}}", None),
        ("spec.resources", "{requests: {ephemeral-storage: 1Gi}}", "requests.ephemeral-storage"),
        (PORTS, "[{containerPort: 53, hostPort: 53}, {containerPort: 53, hostPort: 53, protocol: UDP}]", None),
        (PORTS, "[{containerPort: 80, hostPort: 80}, {containerPort: 81, hostPort: 80}]", "ports[1].hostPort"),
        (PORTS, "[{containerPort: 70000}]", "containerPort"),
        (PORTS, "[{containerPort: 80, protocol: tcp}]", "protocol"),
        ("spec.nodeSelector", "{zone: 'a,b'}", "nodeSelector.zone"),
        ("spec.preemptionPolicy", "never", "preemptionPolicy"),
        ("spec.terminationGracePeriodSeconds", "-1", None),
        ("spec.volumes", "[{name: data, persistentVolumeClaim: {}}]", "claimName"),
        ("spec.volumes", "[{name: a, emptyDir: {}}, {name: a, emptyDir: {}}]", "volumes[1].name"),
        ("spec.volumes", "[{name: a, emptyDir: {}, hostPath: {path: /a}}]", "volumes[0]"),
        ("spec.tolerations", "[{operator: Exists}, {key: a}]", None),
        ("spec.tolerations", "[{effect: NoSchedule}]", "operator"),
        ("spec.tolerations", "[{key: a, operator: exists}]", "operator"),
        ("spec.tolerations", "[{key: a, operator: Exists, value: b}]", "value"),
        ("spec.tolerations", "[{key: a, effect: NoSchedule, tolerationSeconds: 5}]", "effect"),
        (NODE_TERMS, "[]", "nodeSelectorTerms"),
        (NODE_TERMS, "[{}]", None),
        (EXPRESSION, "{key: a, operator: Equals, values: [b]}", "operator"),
        (EXPRESSION, "{key: a, operator: In}", "values"),
        (EXPRESSION, "{key: a, operator: Exists, values: [b]}", "values"),
        (EXPRESSION, "{key: a, operator: Gt, values: [many]}", None),
        (EXPRESSION, "{key: a, operator: Gt, values: ['1', '2']}", "values"),
        (EXPRESSION, "{key: a, operator: In, values: ['two words']}", "values[0]"),
        (f"{NODE_TERMS}.0.matchFields.0", "{key: spec.name, operator: In, values: [a]}", "key"),
        (PREFERRED_NODE, "{weight: 100, preference: {}}", None),
        (
            PREFERRED_NODE,
            "{weight: 1, preference: {matchExpressions: [{key: a, operator: In, values: ['b c']}]}}",
            None,
        ),
        (PREFERRED_NODE, "{weight: 101, preference: {}}", "weight"),
        (PREFERRED_NODE, "{preference: {}}", "weight"),
        (POD_TERM, "{topologyKey: zone}", None),
        (POD_TERM, "{labelSelector: {}}", "topologyKey"),
        (POD_TERM, "{topologyKey: zone, matchLabelKeys: [app]}", "matchLabelKeys"),
        (POD_TERM, "{topologyKey: a, labelSelector: {matchExpressions: [{key: a, operator: Gt}]}}", "operator"),
        (SPREAD, f"[{{{HARD}}}, {{{SOFT}}}]", None),
        (SPREAD, f"[{{{HARD}}}, {{{HARD}}}]", "topologySpreadConstraints[1]"),
        (SPREAD, "[{maxSkew: 0, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]", "maxSkew"),
        (SPREAD, "[{maxSkew: 1, topologyKey: zone}]", "whenUnsatisfiable"),
        (SPREAD, "[{maxSkew: 1, topologyKey: 'two words', whenUnsatisfiable: DoNotSchedule}]", None),
        (SPREAD, f"[{{{SOFT}, minDomains: 2}}]", "minDomains"),
        (SPREAD, f"[{{{HARD}, nodeTaintsPolicy: Honour}}]", "nodeTaintsPolicy"),
    ],
    "Node": [
        ("spec.taints", "[{key: a, effect: NoSchedule}, {key: a, effect: NoExecute}]", None),
        ("spec.taints", "[{key: a, effect: NoSchedule}, {key: a, value: b, effect: NoSchedule}]", "taints[1]"),
        ("spec.taints", "[{key: a}]", "effect"),
        ("status.allocatable", "{memory: lots}", "allocatable.memory"),
        ("status.conditions", "[{type: Ready, lastTransitionTime: noon}]", "lastTransitionTime"),
    ],
    "Namespace": [("metadata.name", "a.b", "metadata.name")],
    "Deployment": [
        ("spec.replicas", "0", None),
        ("spec.replicas", "-1", "replicas"),
        ("spec.selector", "null", "selector"),
        ("spec.selector", "{app: web}", "selector"),
        ("spec.selector", "{matchLabels: [app]}", "selector"),
        ("spec.selector", "{matchLabels: {app: api}}", "selector"),
        ("spec.selector", "{matchExpressions: [{key: app, operator: Exists}]}", None),
        ("spec.template.spec.activeDeadlineSeconds", "5", "activeDeadlineSeconds"),
        ("spec.strategy", "{type: Rolling}", "type"),
        ("spec.strategy", "{type: Recreate, rollingUpdate: {maxSurge: 1}}", "rollingUpdate"),
        ("spec.strategy.rollingUpdate", "{maxSurge: 200%, maxUnavailable: 0}", None),
        ("spec.strategy.rollingUpdate", "{maxSurge: 0%, maxUnavailable: 0}", "maxUnavailable"),
        ("spec.strategy.rollingUpdate", "{maxUnavailable: 101%}", "maxUnavailable"),
        ("spec.strategy.rollingUpdate", "{maxSurge: '1'}", "maxSurge"),
        ("spec.strategy.rollingUpdate", "{maxSurge: 12.5%}", "maxSurge"),
    ],
    "DaemonSet": [
        ("spec.updateStrategy.rollingUpdate", "{maxSurge: 1, maxUnavailable: 0}", None),
        ("spec.updateStrategy.rollingUpdate", "{maxSurge: 1}", "maxSurge"),
        ("spec.updateStrategy.rollingUpdate", "{maxUnavailable: 0}", "maxUnavailable"),
        ("spec.updateStrategy", "{type: OnDelete, rollingUpdate: {maxUnavailable: 1}}", None),
    ],
    "StatefulSet": [
        ("metadata.name", "db.v1", "metadata.name"),
        ("spec.serviceName", "null", None),
        ("spec.podManagementPolicy", "Ordered", "podManagementPolicy"),
        ("spec.updateStrategy", "{type: OnDelete, rollingUpdate: {partition: 1}}", "rollingUpdate"),
        ("spec.volumeClaimTemplates", f"[{{metadata: {{name: data}}, spec: {_CLAIM}}}]", None),
        ("spec.volumeClaimTemplates", "[{metadata: {name: data}, spec: {}}]", "accessModes"),
    ],
    "Job": [
        ("spec.template.spec.activeDeadlineSeconds", "5", None),
        ("metadata.name", "x" * 64, "metadata.name"),
        ("spec.parallelism", "-1", "parallelism"),
    ],
    "PodDisruptionBudget": [
        ("metadata.name", "Web_PDB", None),
        ("spec.minAvailable", "100%", None),
        ("spec.minAvailable", "150%", "minAvailable"),
        ("spec", "{minAvailable: 1, maxUnavailable: 1}", "maxUnavailable"),
        ("spec.unhealthyPodEvictionPolicy", "Always", "unhealthyPodEvictionPolicy"),
    ],
    "PriorityClass": [
        ("value", "-5", None),
        ("value", "1000000001", "value"),
        ("metadata.name", "system-mine", "metadata.name"),
    ],
    "PersistentVolumeClaim": [
        ("spec.storageClassName", "''", None),
        ("spec.accessModes", "[RWO]", "accessModes[0]"),
        ("spec.accessModes", "[ReadWriteOncePod, ReadWriteOnce]", "accessModes"),
        ("spec.resources", "{}", "storage"),
        ("spec.volumeMode", "block", "volumeMode"),
    ],
    "PersistentVolume": [
        ("spec.capacity", "{}", "storage"),
        ("spec.nodeAffinity", "{}", "required"),
    ],
    "StorageClass": [
        ("volumeBindingMode", "WaitForConsumer", "volumeBindingMode"),
        ("provisioner", "null", "provisioner"),
        ("allowedTopologies", "[{matchLabelExpressions: [{key: zone}]}]", "values"),
    ],
    "LimitRange": [
        ("spec.limits.0", "{type: Container, min: {cpu: 1}, defaultRequest: {cpu: 1}, max: {cpu: 2}}", None),
        ("spec.limits.0", "{type: Container, default: {cpu: 1}, defaultRequest: {cpu: 2}}", "defaultRequest.cpu"),
        ("spec.limits.0", "{type: Pod, default: {cpu: 1}}", "default"),
        ("spec.limits.0", "{type: container}", "type"),
        ("spec.limits.0.maxLimitRequestRatio", "{cpu: 0.5}", "maxLimitRequestRatio.cpu"),
    ],
    "ResourceQuota": [
        ("spec.hard", "{requests.cpu: 4, count/deployments.apps: 3, requests.nvidia.com/gpu: 1}", None),
        ("spec.hard", "{request.cpu: 4}", "hard.request.cpu"),
        ("spec.scopes", "[BestEffort, NotBestEffort]", "scopes"),
    ],
    "HorizontalPodAutoscaler": [("spec.minReplicas", "4", "maxReplicas")],
}
CASES = [Case(kind, *row) for kind, rows in _TABLE.items() for row in rows]
