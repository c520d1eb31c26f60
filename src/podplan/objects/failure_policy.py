"""A Job's podFailurePolicy. Upstream: pkg/controller/job/pod_failure_policy.go."""

from podplan.objects.meta import Fields


class OnExitCodes(Fields):
    container_name: str | None = None
    operator: str = ""
    values: tuple[int, ...] = ()


class OnPodCondition(Fields):
    type: str = ""
    status: str = "True"


class FailureRule(Fields):
    action: str = ""
    on_exit_codes: OnExitCodes | None = None
    on_pod_conditions: tuple[OnPodCondition, ...] = ()

    def matches(self, exit_codes: dict[str, int], *, disrupted: bool) -> bool:
        """`exit_codes` are those of the containers that failed, by name."""
        if wanted := self.on_exit_codes:
            codes = (code for name, code in exit_codes.items() if wanted.container_name in (None, name))
            return any((code in wanted.values) == (wanted.operator == "In") for code in codes)
        return disrupted and OnPodCondition("DisruptionTarget") in self.on_pod_conditions


class PodFailurePolicy(Fields):
    rules: tuple[FailureRule, ...] = ()
