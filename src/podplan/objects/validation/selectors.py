"""Label selectors and node selectors."""

from podplan.objects.affinity import NodeSelector, NodeSelectorTerm
from podplan.objects.meta import LabelSelector, Requirement
from podplan.objects.origin import FieldPath
from podplan.objects.validation.names import DNS_SUBDOMAIN, KEY, LABEL_VALUE, check_labels
from podplan.objects.validation.rules import Invalid, Rules
from podplan.objects.validation.values import check_choice

SET_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist")
_NODE_OPERATORS = (*SET_OPERATORS, "Gt", "Lt")


def check_label_selector(selector: LabelSelector | None, path: FieldPath, rules: Rules) -> None:
    if selector is None:
        return
    for index, requirement in enumerate(selector.match_expressions):
        _check_requirement(requirement, SET_OPERATORS, (*path, "matchExpressions", index), rules)
    if rules.strict:
        # Older servers store a selector with a bad value, but nothing can then use it.
        check_labels(selector.match_labels, (*path, "matchLabels"))
        _check_values(selector.match_expressions, (*path, "matchExpressions"))


def check_node_selector(selector: NodeSelector | None, path: FieldPath, rules: Rules) -> None:
    if selector is None:
        return
    if rules.strict and not selector.node_selector_terms:
        raise Invalid((*path, "nodeSelectorTerms"), "needs at least one term")
    for index, term in enumerate(selector.node_selector_terms):
        at = (*path, "nodeSelectorTerms", index)
        check_node_term(term, at, rules)
        if rules.strict and rules.release.node_affinity_values_are_labels:
            _check_values(term.match_expressions, (*at, "matchExpressions"))


def check_node_term(term: NodeSelectorTerm, path: FieldPath, rules: Rules) -> None:
    for index, requirement in enumerate(term.match_expressions):
        _check_requirement(requirement, _NODE_OPERATORS, (*path, "matchExpressions", index), rules)
    for index, requirement in enumerate(term.match_fields):
        at = (*path, "matchFields", index)
        check_choice(requirement.key, ("metadata.name",), (*at, "key"))
        check_choice(requirement.operator, ("In", "NotIn"), (*at, "operator"))
        if len(requirement.values) != 1:
            raise Invalid((*at, "values"), "must hold exactly one node name")
        if rules.strict:
            DNS_SUBDOMAIN.check(requirement.values[0], (*at, "values", 0))


def check_operands(operator: str, values: tuple[str, ...], path: FieldPath) -> None:
    if operator in ("In", "NotIn") and not values:
        raise Invalid(path, f"is required with the operator {operator}")
    if operator in ("Exists", "DoesNotExist") and values:
        raise Invalid(path, f"must be empty with the operator {operator}")
    if operator in ("Gt", "Lt") and len(values) != 1:
        raise Invalid(path, f"must hold exactly one value with the operator {operator}")


def _check_values(requirements: tuple[Requirement, ...], path: FieldPath) -> None:
    for index, requirement in enumerate(requirements):
        for position, value in enumerate(requirement.values):
            LABEL_VALUE.check(value, (*path, index, "values", position))


def _check_requirement(requirement: Requirement, operators: tuple[str, ...], path: FieldPath, rules: Rules) -> None:
    check_choice(requirement.operator, operators, (*path, "operator"))
    check_operands(requirement.operator, requirement.values, (*path, "values"))
    if rules.strict:
        KEY.check(requirement.key, (*path, "key"))
