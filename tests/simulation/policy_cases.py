"""Admission policies, and what each says to one Deployment or its pod. The tests in tests/real ask the API server."""

from tests.builders import container, pod_spec, thing, workload

VERSION = "admissionregistration.k8s.io/v1"
LIMITS = thing("ConfigMap", "limits", data={"most": "2"})
WEB = workload("Deployment", "web", 3, pod_spec(containers=[container(resources={"limits": {"cpu": 0.5}})]))
WITH_LIMITS = {"paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}}
FEW = "object.spec.replicas <= 2"
MOST = "object.spec.replicas <= int(params.data.most)"


def policy(resource, validation, spec=None, binding=None):
    rule = {"operations": ["CREATE", "UPDATE"], "apiGroups": ["*"], "apiVersions": ["*"], "resources": [resource]}
    validation = {"expression": validation} if isinstance(validation, str) else validation
    spec = {"matchConstraints": {"resourceRules": [rule]}, "validations": [validation]} | (spec or {})
    binding = {"policyName": "rule", "validationActions": ["Deny"]} | (binding or {})
    return [
        thing("ValidatingAdmissionPolicy", "rule", VERSION, spec=spec),
        thing("ValidatingAdmissionPolicyBinding", "rule", VERSION, spec=binding),
    ]


def named(**expressions):
    return [{"name": name, "expression": expression} for name, expression in expressions.items()]


def param(name, action="Deny"):
    return {"paramRef": {"name": name, "namespace": "default", "parameterNotFoundAction": action}}


# Each with words of its denial, or None if it admits.
CASES = [
    (policy("deployments", FEW), FEW),
    (policy("deployments", "object.spec.replicas <= 3 && oldObject == null && request.name.startsWith('web')"), None),
    (policy("deployments", {"expression": FEW, "message": "Too many"}), "Too many"),
    (policy("deployments", {"expression": FEW, "messageExpression": "'has ' + string(object.spec.replicas)"}), "has 3"),
    (policy("deployments", FEW, binding={"validationActions": ["Warn", "Audit"]}), None),
    (policy("deployments", FEW, binding={"matchResources": {"objectSelector": {"matchLabels": {"a": "b"}}}}), None),
    (policy("deployments", FEW, {"matchConditions": named(a="object.x == 1", b="request.name == 'api'")}), None),
    (policy("deployments", "true", {"matchConditions": named(a="object.spec.absent == 1")}), "no such key: absent"),
    (policy("deployments", "object.metadata.labels.team != ''"), "no such key: labels"),
    (policy("deployments", "object.metadata.labels.team != ''", {"failurePolicy": "Ignore"}), None),
    (policy("deployments", "object.spec.strategy.rollingUpdate.maxSurge == '25%' && !has(object.spec.paused)"), None),
    (policy("deployments", "namespaceObject.metadata.labels['kubernetes.io/metadata.name'] == 'shop'"), "shop"),
    (
        policy(
            "deployments",
            "variables.wanted.orValue(0) > 2",
            {"variables": named(unused="object.spec.absent", spec="object.spec", wanted="variables.spec.?replicas")},
        ),
        None,
    ),
    (policy("deployments", MOST, WITH_LIMITS, param("limits")), MOST),
    (policy("deployments", MOST, WITH_LIMITS, param("absent")), "param"),
    (policy("deployments", MOST, WITH_LIMITS, param("absent", "Allow")), None),
    (policy("pods", "'team' in object.metadata.labels"), "team"),
    (policy("pods", "object.spec.containers.all(c, has(c.livenessProbe))"), "livenessProbe"),
    (policy("pods", "object.spec.containers.all(c, c.resources.requests.cpu == '500m')"), None),
    (
        policy("pods", "object.spec.containers.all(c, quantity(c.resources.limits.cpu).isLessThan(quantity('0.4')))"),
        "0.4",
    ),
    (policy("pods", "object.spec.containers[0].imagePullPolicy == 'IfNotPresent' && object.spec.priority == 0"), None),
    (policy("pods", "size(object.spec.tolerations) == 2 && !has(object.spec.nodeName)"), None),
]

RESTART = {"restart": {"workload": "deployment/web"}}


def scale(replicas):
    return {"scale": {"workload": "deployment/web", "replicas": replicas}}


# The same for a command on a Deployment of three replicas.
COMMANDS = [
    (policy("deployments", FEW), RESTART, FEW),
    (policy("deployments", "object.spec.replicas == oldObject.spec.replicas"), RESTART, None),
    (policy("deployments", "!has(object.spec.template.metadata.annotations)"), RESTART, "annotations"),
    (policy("deployments/scale", "false"), RESTART, None),
    (policy("deployments", "false"), scale(4), None),
    (policy("deployments/scale", FEW), scale(4), FEW),
    (policy("deployments/scale", f"{FEW} && oldObject.spec.replicas == 3 && object.kind == 'Scale'"), scale(2), None),
    (policy("deployments/scale", "has(object.spec.replicas)"), scale(0), "has("),
]
