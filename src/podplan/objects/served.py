"""The API versions at which a release accepts a manifest of each built-in kind."""

from podplan.objects.kinds import KINDS
from podplan.objects.meta import KubeObject
from podplan.objects.releases import Release

# The groups whose kinds had a v1beta1 until the release that removed most betas.
_EARLY_BETAS = ("admissionregistration.k8s.io/v1", "scheduling.k8s.io/v1", "storage.k8s.io/v1")


def served_versions(obj: KubeObject, release: Release) -> tuple[str, ...]:
    """The preferred one comes first. Empty for a custom kind, whose definition decides."""
    if obj.group:
        return ()
    listed = KINDS[obj.qualified_kind].api_versions
    changing: dict[str, tuple[str, ...]] = {
        "PodDisruptionBudget": release.budget_versions,
        "CronJob": release.cron_job_versions,
        "HorizontalPodAutoscaler": tuple(f"autoscaling/{version}" for version in release.autoscaler_versions),
        "RuntimeClass": listed if release.serves_runtime_class_beta else listed[:1],
        "CSIStorageCapacity": listed if release.serves_storage_capacity_beta else listed[:1],
    }
    beta = (f"{listed[0]}beta1",) if release.serves_early_betas and listed[0] in _EARLY_BETAS else ()
    return changing.get(obj.kind, listed + beta)
