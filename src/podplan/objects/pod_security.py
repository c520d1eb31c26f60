"""The Pod Security Standards that a namespace enforces through its labels.

Upstream: staging/src/k8s.io/pod-security-admission/policy. Probes' hosts are not read.
"""

from contextlib import suppress

from podplan.objects.errors import InputError
from podplan.objects.meta import Labels
from podplan.objects.pod import PodSpec
from podplan.objects.releases import Release
from podplan.objects.versions import Version

ENFORCE = "pod-security.kubernetes.io/enforce"
ENFORCE_VERSION = f"{ENFORCE}-version"

_BASELINE_CAPABILITIES = frozenset(
    {"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE", "SETFCAP"}
    | {"SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"}
)


def violations(spec: PodSpec, namespace_labels: Labels, release: Release) -> list[str]:
    """Return what the pod would need in order to be admitted, such as `runAsNonRoot: true`."""
    level = namespace_labels.get(ENFORCE)
    if level not in ("baseline", "restricted") or not release.pod_security:
        return []
    # `latest` is no version.
    with suppress(InputError):
        release = Release(min(release.version, Version.parse(namespace_labels.get(ENFORCE_VERSION, "latest"))))
    broken = _baseline(spec, release) | (_restricted(spec, release) if level == "restricted" else {})
    return [need for need, is_broken in broken.items() if is_broken]


def safe_sysctls(release: Release) -> set[str]:
    of_ipv4 = {
        "ip_local_port_range ip_unprivileged_port_start ping_group_range tcp_syncookies": True,
        "ip_local_reserved_ports": release.baseline_allows_reserved_ports,
        "tcp_keepalive_intvl tcp_keepalive_probes tcp_keepalive_time": release.baseline_allows_keepalive,
        "tcp_fin_timeout": release.baseline_allows_keepalive,
        "tcp_rmem tcp_wmem": release.baseline_allows_tcp_buffers,
    }
    allowed = (name for names, is_safe in of_ipv4.items() if is_safe for name in names.split())
    return {"kernel.shm_rmid_forced", *(f"net.ipv4.{name}" for name in allowed)}


def se_linux_types(release: Release) -> set[str]:
    engine = {"container_engine_t"} if release.baseline_allows_engine_type else set()
    return {"", "container_t", "container_init_t", "container_kvm_t", *engine}


def _baseline(spec: PodSpec, release: Release) -> dict[str, bool]:
    containers = (*spec.containers, *spec.init_containers)
    contexts = [spec.security_context, *(each.security_context for each in containers)]
    profiles = [profile for each in contexts for profile in (each.seccomp_profile, each.app_armor_profile) if profile]
    added = {name for each in contexts for name in each.capabilities.add}
    unmasked = any(each.proc_mount != "Default" for each in contexts)
    se_linux, types = [each.se_linux_options for each in contexts], se_linux_types(release)
    return {
        "no hostNetwork, hostPID or hostIPC": spec.host_network or spec.host_pid or spec.host_ipc,
        "no privileged container": any(each.privileged for each in contexts),
        "no hostProcess": any(each.windows_options and each.windows_options.host_process for each in contexts),
        "no capability beyond the default set": not added <= _BASELINE_CAPABILITIES,
        "no hostPath volume": any(volume.host_path for volume in spec.volumes),
        "no hostPort": any(port.host_port for each in containers for port in each.ports),
        "no Unconfined profile": any(profile.type == "Unconfined" for profile in profiles),
        "no SELinux user, role or custom type": any(
            each.user or each.role or each.type not in types for each in se_linux
        ),
        "only safe sysctls": not {each.name for each in spec.security_context.sysctls} <= safe_sysctls(release),
        "the default procMount": unmasked and not _is_isolated(spec, release),
    }


def _restricted(spec: PodSpec, release: Release) -> dict[str, bool]:
    pod, own = spec.security_context, [each.security_context for each in (*spec.containers, *spec.init_containers)]
    broken = {"no nfs or inline disk volume": any(volume.nfs or volume.has_disk for volume in spec.volumes)}
    if not _is_isolated(spec, release):
        non_root = (pod.run_as_non_root if each.run_as_non_root is None else each.run_as_non_root for each in own)
        as_root = any(each.run_as_user == 0 for each in (pod, *own))
        broken["runAsNonRoot: true"] = pod.run_as_non_root is False or not all(non_root)
        broken["a runAsUser other than 0"] = as_root and release.restricted_forbids_root_user
    if spec.os and spec.os.name == "windows" and release.restricted_spares_windows:
        return broken
    broken["allowPrivilegeEscalation: false"] = any(each.allow_privilege_escalation is not False for each in own)
    broken["a seccompProfile"] = not (pod.seccomp_profile or all(each.seccomp_profile for each in own))
    if release.restricted_drops_capabilities:
        added = {name for each in own for name in each.capabilities.add}
        broken["capabilities.drop: [ALL]"] = any("ALL" not in each.capabilities.drop for each in own)
        broken["no added capability but NET_BIND_SERVICE"] = not added <= {"NET_BIND_SERVICE"}
    return broken


def _is_isolated(spec: PodSpec, release: Release) -> bool:
    return not spec.host_users and release.user_namespaces_may_run_as_root
