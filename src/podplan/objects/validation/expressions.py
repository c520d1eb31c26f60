"""The CEL expressions of admission policies and webhooks."""

from collections.abc import Sequence

from podplan.objects.admission_policies import NamedExpression, ValidatingAdmissionPolicy, Validation
from podplan.objects.origin import FieldPath
from podplan.objects.validation.rules import Invalid, Rules


def check_policy(policy: ValidatingAdmissionPolicy, rules: Rules) -> None:
    check_expressions(policy.spec.match_conditions, ("spec", "matchConditions"), rules)
    check_expressions(policy.spec.variables, ("spec", "variables"), rules)
    check_expressions(policy.spec.validations, ("spec", "validations"), rules)


def check_expressions(items: Sequence[NamedExpression | Validation], path: FieldPath, rules: Rules) -> None:
    if not (items and rules.strict):
        return
    from podplan.objects.cel.evaluation import fault_in
    from podplan.objects.policy_evaluation import INPUT_NAMES

    for index, item in enumerate(items):
        message = item.message_expression if isinstance(item, Validation) else ""
        for field, text in (("expression", item.expression), ("messageExpression", message)):
            if text and (fault := fault_in(text, (*INPUT_NAMES, "variables"))):
                raise Invalid((*path, index, field), f"is not valid CEL: {fault}")
