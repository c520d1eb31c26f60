"""The owners of pods: their counts, selectors, templates and strategies."""

from msgspec import ValidationError, convert

from podplan.objects.cron_job import CronJob
from podplan.objects.meta import Labels, LabelSelector
from podplan.objects.selectors import format_selector, from_label_selector, from_labels, matches
from podplan.objects.validation.names import DNS_LABEL, LABEL_VALUE, check_labels_and_annotations
from podplan.objects.validation.pods import check_pod_spec
from podplan.objects.validation.rules import Invalid, Rules
from podplan.objects.validation.selectors import check_label_selector
from podplan.objects.validation.storage import check_claim_template
from podplan.objects.validation.strategies import check_strategy
from podplan.objects.validation.values import check_choice, check_range, check_replicas, check_set, check_time
from podplan.objects.workloads import Job, ReplicationController, StatefulSet, Workload

_SELECTOR = ("spec", "selector")
_TEMPLATE_METADATA = ("spec", "template", "metadata")
_POD_SPEC = ("spec", "template", "spec")
# Each Job's name adds 11 characters, and must fit in a label.
_LONGEST_CRON_JOB_NAME = 52


def check_workload(workload: Workload, rules: Rules) -> None:
    spec, metadata = workload.spec, workload.spec.template.metadata
    _check_counts(workload)
    check_label_selector(_read_selector(workload), _SELECTOR, rules)
    check_time(metadata.creation_timestamp, (*_TEMPLATE_METADATA, "creationTimestamp"))
    check_time(metadata.deletion_timestamp, (*_TEMPLATE_METADATA, "deletionTimestamp"))
    # Before 1.34 the server stores a StatefulSet with bad templates, and refuses each of its pods instead.
    check_pod_spec(spec.template.spec, _POD_SPEC, rules)
    check_strategy(workload, rules)
    for index, claim in enumerate(spec.volume_claim_templates):
        check_claim_template(claim, ("spec", "volumeClaimTemplates", index), rules)
    if not rules.strict:
        return
    check_labels_and_annotations(metadata, _TEMPLATE_METADATA)
    _check_selects_own_pods(workload)
    if isinstance(workload, StatefulSet) and workload.name and rules.release.stateful_set_name_without_dots:
        DNS_LABEL.check(workload.name, ("metadata", "name"))
    if isinstance(workload, Job) and spec.selector is None:
        # The server labels the pods with it.
        LABEL_VALUE.check(workload.name, ("metadata", "name"))
    if spec.template.spec.active_deadline_seconds is not None and not isinstance(workload, Job):
        raise Invalid((*_POD_SPEC, "activeDeadlineSeconds"), f"cannot be set in a {workload.kind}")


def check_cron_job(cron_job: CronJob, rules: Rules) -> None:
    if rules.strict:
        check_set(cron_job.spec.schedule, ("spec", "schedule"))
        check_choice(
            cron_job.spec.concurrency_policy, ("", "Allow", "Forbid", "Replace"), ("spec", "concurrencyPolicy")
        )
        if len(cron_job.name) > _LONGEST_CRON_JOB_NAME:
            raise Invalid(("metadata", "name"), f"must be at most {_LONGEST_CRON_JOB_NAME} characters in a CronJob")
    try:
        check_workload(cron_job.job("run"), rules)
    except Invalid as invalid:
        raise Invalid(("spec", "jobTemplate", *invalid.path), invalid.problem) from None


def _check_counts(workload: Workload) -> None:
    spec = workload.spec
    check_replicas(spec.replicas, ("spec", "replicas"))
    check_range(spec.parallelism, ("spec", "parallelism"))
    check_range(spec.completions, ("spec", "completions"))
    at_once = spec.parallelism if spec.completions is None else min(spec.parallelism, spec.completions)
    check_replicas(at_once, ("spec", "parallelism"))
    check_range(spec.backoff_limit or 0, ("spec", "backoffLimit"))
    check_range(spec.min_ready_seconds, ("spec", "minReadySeconds"))
    if spec.ordinals:
        check_range(spec.ordinals.start, ("spec", "ordinals", "start"))


def _read_selector(workload: Workload) -> LabelSelector:
    try:
        if isinstance(workload, ReplicationController):
            convert(workload.spec.selector or {}, Labels)
        return workload.selector
    except ValidationError as error:
        raise Invalid(_SELECTOR, f"is not a selector: {error}") from None


def _check_selects_own_pods(workload: Workload) -> None:
    selector, labels = from_label_selector(workload.selector), workload.spec.template.metadata.labels
    if isinstance(workload, ReplicationController):
        check_set(selector, _SELECTOR)
    elif not isinstance(workload, Job):
        check_set(workload.spec.selector is not None, _SELECTOR)
        if not selector:
            raise Invalid(_SELECTOR, "needs matchLabels or matchExpressions")
    if not matches(selector, labels):
        carried = format_selector(from_labels(labels)) if labels else "no labels"
        raise Invalid(_SELECTOR, f"selects {format_selector(selector)}, but the pod template carries {carried}")
