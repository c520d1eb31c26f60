"""ValidatingAdmissionPolicies, as far as they say which requests they judge. Their expressions are not read."""

from typing import ClassVar

from msgspec import field

from podplan.objects.meta import Fields, KubeObject, Labels, LabelSelector
from podplan.objects.selectors import from_label_selector, matches


class Request(Fields):
    operation: str
    group: str
    resource: str
    labels: Labels
    # None for an object that has no namespace.
    namespace_labels: Labels | None


class ResourceRule(Fields):
    operations: tuple[str, ...] = ()
    api_groups: tuple[str, ...] = ()
    resources: tuple[str, ...] = ()
    resource_names: tuple[str, ...] = ()

    def covers(self, request: Request) -> bool:
        asked = zip((self.operations, self.api_groups), (request.operation, request.group), strict=True)
        of_resource = not {request.resource, "*", "*/*"}.isdisjoint(self.resources)
        return of_resource and all(word in words or "*" in words for words, word in asked)


class MatchResources(Fields):
    namespace_selector: LabelSelector = field(default_factory=LabelSelector)
    object_selector: LabelSelector = field(default_factory=LabelSelector)
    resource_rules: tuple[ResourceRule, ...] = ()
    exclude_resource_rules: tuple[ResourceRule, ...] = ()

    def covers(self, request: Request) -> bool:
        namespace = request.namespace_labels
        return (
            (not self.resource_rules or any(rule.covers(request) for rule in self.resource_rules))
            and not any(rule.covers(request) and not rule.resource_names for rule in self.exclude_resource_rules)
            and (namespace is None or matches(from_label_selector(self.namespace_selector), namespace))
            and matches(from_label_selector(self.object_selector), request.labels)
        )


class PolicySpec(Fields):
    match_constraints: MatchResources = field(default_factory=MatchResources)


class ValidatingAdmissionPolicy(KubeObject):
    namespaced: ClassVar[bool] = False

    spec: PolicySpec = field(default_factory=PolicySpec)


class BindingSpec(Fields):
    policy_name: str = ""
    match_resources: MatchResources = field(default_factory=MatchResources)
    validation_actions: tuple[str, ...] = ()


class ValidatingAdmissionPolicyBinding(KubeObject):
    namespaced: ClassVar[bool] = False

    spec: BindingSpec = field(default_factory=BindingSpec)
