"""A CronJob, which makes Jobs from a template on a schedule."""

from typing import ClassVar

from msgspec import field
from msgspec.structs import replace

from podplan.objects.meta import Fields, ObjectMeta, OwnerReference
from podplan.objects.pod import PodTemplateSpec
from podplan.objects.workloads import Job, Workload, WorkloadSpec

# The key under which a CronJob's spec holds its pod template a second time. No manifest has it.
MIRRORED_TEMPLATE = "podplan.template"


class JobTemplate(Fields):
    metadata: ObjectMeta = field(default_factory=ObjectMeta)
    spec: WorkloadSpec = field(default_factory=WorkloadSpec)


class CronJobSpec(WorkloadSpec):
    # Always that of `job_template`, so that it is read like any other workload's.
    template: PodTemplateSpec = field(default_factory=PodTemplateSpec, name=MIRRORED_TEMPLATE)
    schedule: str = ""
    time_zone: str | None = None
    concurrency_policy: str = "Allow"
    job_template: JobTemplate = field(default_factory=JobTemplate)

    def __post_init__(self) -> None:
        self.template = self.job_template.spec.template


class CronJob(Workload):
    template_path: ClassVar[tuple[str, ...]] = ("spec", "jobTemplate", "spec", "template")

    spec: CronJobSpec = field(default_factory=CronJobSpec)

    @property
    def replicas(self) -> int:
        """The pods that a run starts with."""
        job = self.spec.job_template.spec
        if self.spec.suspend or job.suspend:
            return 0
        return job.parallelism if job.completions is None else min(job.parallelism, job.completions)

    @property
    def schedule(self) -> tuple[str, str]:
        return self.spec.schedule, self.spec.time_zone or ""

    def job(self, name: str) -> Job:
        """Return the Job of one run."""
        template = self.spec.job_template
        owner = OwnerReference("batch/v1", self.kind, self.name, self.metadata.uid, controller=True)
        metadata = replace(template.metadata, name=name, namespace=self.namespace, owner_references=(owner,))
        return Job("batch/v1", metadata, spec=template.spec)
