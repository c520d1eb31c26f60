"""ValidatingAdmissionPolicies and their bindings, and which requests they judge."""

from typing import ClassVar

from msgspec import field

from podplan.objects.meta import Fields, KubeObject, Labels, LabelSelector
from podplan.objects.selectors import from_label_selector, matches


class Request(Fields):
    operation: str
    group: str
    # With its subresource, as in `pods/eviction`.
    resource: str
    namespace: str
    name: str
    # Those of the object, and of the one that it replaces.
    labels: tuple[Labels, ...]
    # None for an object that has no namespace and is none.
    namespace_labels: Labels | None


class ResourceRule(Fields):
    operations: tuple[str, ...] = ()
    api_groups: tuple[str, ...] = ()
    resources: tuple[str, ...] = ()
    resource_names: tuple[str, ...] = ()
    scope: str = "*"

    def covers(self, request: Request) -> bool:
        asked = zip((self.operations, self.api_groups), (request.operation, request.group), strict=True)
        resource, slash, subresource = request.resource.partition("/")
        return (
            not {request.resource, f"*{slash}{subresource}", f"{resource}/*", "*/*"}.isdisjoint(self.resources)
            and all(word in words or "*" in words for words, word in asked)
            and (not self.resource_names or request.name in self.resource_names)
            and self.scope in ("*", "Namespaced" if request.namespace else "Cluster")
        )


class MatchResources(Fields):
    namespace_selector: LabelSelector = field(default_factory=LabelSelector)
    object_selector: LabelSelector = field(default_factory=LabelSelector)
    resource_rules: tuple[ResourceRule, ...] = ()
    exclude_resource_rules: tuple[ResourceRule, ...] = ()

    def covers(self, request: Request) -> bool:
        namespace = request.namespace_labels
        return (
            (not self.resource_rules or any(rule.covers(request) for rule in self.resource_rules))
            and not any(rule.covers(request) for rule in self.exclude_resource_rules)
            and (namespace is None or matches(from_label_selector(self.namespace_selector), namespace))
            and any(matches(from_label_selector(self.object_selector), each) for each in request.labels)
        )


class NamedExpression(Fields):
    name: str = ""
    # A snapshot leaves it out.
    expression: str = ""


class Validation(Fields):
    expression: str = ""
    message: str = ""
    message_expression: str = ""


class ParamKind(Fields):
    api_version: str = ""
    kind: str = ""


class PolicySpec(Fields):
    match_constraints: MatchResources = field(default_factory=MatchResources)
    match_conditions: tuple[NamedExpression, ...] = ()
    variables: tuple[NamedExpression, ...] = ()
    validations: tuple[Validation, ...] = ()
    param_kind: ParamKind | None = None
    failure_policy: str = "Fail"


class ValidatingAdmissionPolicy(KubeObject):
    namespaced: ClassVar[bool] = False

    spec: PolicySpec = field(default_factory=PolicySpec)


class ParamRef(Fields):
    name: str = ""
    namespace: str = ""
    selector: LabelSelector = field(default_factory=LabelSelector)
    parameter_not_found_action: str = "Deny"


class BindingSpec(Fields):
    policy_name: str = ""
    match_resources: MatchResources = field(default_factory=MatchResources)
    validation_actions: tuple[str, ...] = ()
    param_ref: ParamRef | None = None


class ValidatingAdmissionPolicyBinding(KubeObject):
    namespaced: ClassVar[bool] = False

    spec: BindingSpec = field(default_factory=BindingSpec)
