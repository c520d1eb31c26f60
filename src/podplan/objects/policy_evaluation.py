"""What the expressions of a ValidatingAdmissionPolicy or of a webhook make of one request.

Upstream: staging/src/k8s.io/apiserver/pkg/admission/plugin, policy/validating and webhook/matchconditions.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from podplan.objects.admission_policies import NamedExpression, PolicySpec, Validation
from podplan.objects.cel.evaluation import Failed, Undecided, evaluate
from podplan.objects.origin import FieldPath

# By the name under which expressions read it. What podplan does not have is left out.
Inputs = dict[str, Any]

INPUT_NAMES = ("object", "oldObject", "request", "namespaceObject", "params")
_VARIABLE = re.compile(r"(?<![\w.])variables\s*\.\s*(\w+)")
# What the server adds to an object or a request.
_GENERATED = re.compile(
    r"[.?](uid|creationTimestamp|resourceVersion|generation|managedFields|status|clusterIPs?|ipFamil\w+|nodePort|options)\b"
)


class Denial(NamedTuple):
    message: str
    # The field of the policy that it comes from.
    path: FieldPath = ()


def denial_by(policy: PolicySpec, inputs: Inputs) -> Denial | None:
    """Raises Undecided, unless the result is the same whatever the undecided expressions give."""
    if not policy.validations:
        raise Undecided("the input lacks its validations")
    try:
        if not conditions_hold(policy.match_conditions, inputs):
            return None
    except Failed as error:
        return _failure(policy, f"a match condition fails with {error}", ("spec", "matchConditions"))
    except Undecided:
        if _first_denial(policy, inputs):
            raise
        return None
    return _first_denial(policy, inputs)


def conditions_hold(conditions: Sequence[NamedExpression], inputs: Inputs) -> bool:
    """One that is false decides. Otherwise raises Undecided or Failed if any does."""
    trouble: list[Exception] = []
    for condition in conditions:
        try:
            if _value(condition.expression, (), inputs) is False:
                return False
        except (Failed, Undecided) as error:
            trouble.append(error)
    if trouble:
        raise max(trouble, key=lambda error: isinstance(error, Undecided))
    return True


def _first_denial(policy: PolicySpec, inputs: Inputs) -> Denial | None:
    doubt = None
    for index, validation in enumerate(policy.validations):
        path = ("spec", "validations", index)
        try:
            if _value(validation.expression, policy.variables, inputs) is not True:
                return Denial(_message(validation, policy, inputs), path)
        except Failed as error:
            if denial := _failure(policy, f"`{_one_line(validation.expression)}` fails with {error}", path):
                return denial
        except Undecided as error:
            doubt = error
    if doubt:
        raise doubt
    return None


def _failure(policy: PolicySpec, message: str, path: FieldPath) -> Denial | None:
    return None if policy.failure_policy == "Ignore" else Denial(message, path)


def _message(validation: Validation, policy: PolicySpec, inputs: Inputs) -> str:
    with suppress(Failed, Undecided):
        text = _value(validation.message_expression, policy.variables, inputs)
        if isinstance(text, str) and text.strip() and "\n" not in text:
            return _one_line(text)
    return _one_line(validation.message) or f"`{_one_line(validation.expression)}` is false"


def _one_line(text: str) -> str:
    return " ".join(text.split()).rstrip(".")


def _value(expression: str, variables: Sequence[NamedExpression], inputs: Inputs) -> Any:
    if not expression:
        raise Undecided("the input lacks its expression")
    # Binding is lazy, as variables are. Each may use those before it.
    for variable in reversed(variables):
        if variable.name in _VARIABLE.findall(expression):
            expression = f"cel.bind(variable_{variable.name}, ({variable.expression}\n), {expression}\n)"
    if generated := _GENERATED.search(expression):
        raise Undecided(f"it reads {generated[1]}, which only the API server has")
    if absent := [name for name in INPUT_NAMES if name not in inputs and re.search(rf"\b{name}\b", expression)]:
        raise Undecided(f"the input does not show its {absent[0]}")
    try:
        return evaluate(_VARIABLE.sub(r"variable_\1", expression), inputs)
    except Failed as error:
        if str(error).endswith(" userInfo"):
            raise Undecided("it asks who the user is") from None
        raise
