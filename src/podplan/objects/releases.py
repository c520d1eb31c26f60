"""What each Kubernetes release does. Code asks for a behaviour by name and never compares versions."""

from podplan.objects.versions import LATEST_PATCH, Behaviour, Version, Versioned, before, between, since

OLDEST = Version(1, 20, 0)
NEWEST = Version(1, 37, LATEST_PATCH)


class Release(Versioned):
    # Whether it stands in for a later release, which may have more fields.
    stands_in = False
    # Whether the input shows that the gate for `Gt` and `Lt` in tolerations is on.
    comparing_tolerations_seen = False

    # The default profile
    policy_files = before("1.23")
    config_versions = Behaviour(
        ("v1beta1",),
        {
            "1.22": ("v1beta1", "v1beta2"),
            "1.23": ("v1beta2", "v1beta3"),
            "1.25": ("v1beta2", "v1beta3", "v1"),
            "1.28": ("v1beta3", "v1"),
            "1.29": ("v1",),
        },
    )
    in_tree_volume_limits = before("1.31")
    every_filter_runs = between("1.24", "1.24.10 1.25.6 1.26.1")
    scheduling_gates = since("1.27")
    declared_features = since("1.36")
    ties_go_to_first_node = since("1.35")
    may_compare_tolerations = since("1.35")

    # Requests
    sidecars = since("1.29")
    pod_level_resources = since("1.34")
    fit_score_ignores_pod_level = since("1.34")
    in_place_resize = since("1.33")
    pod_level_resize = since("1.36")
    resize_compares_totals = since("1.37")
    placed_sidecars_not_added = between("1.29", "1.32")
    overhead_scored_in_cores = before("1.27")
    fit_score_ignores_overhead = between("1.22", "1.24")
    zero_extended_request_checked = before("1.26")
    init_zero_request_dropped = before("1.22")
    zero_request_checked = before("1.28")
    sidecar_host_ports = since("1.34")

    # Resource and image scores
    absent_resource_drops_out = since("1.22")
    most_allocated_caps = since("1.20.15 1.21.9 1.22")
    balanced_by_deviation = since("1.22")
    balanced_uses_real_requests = since("1.22.4")
    balanced_skips_best_effort = since("1.33")
    balanced_scores_change = since("1.36")
    init_images_scored = since("1.30")
    volume_images_scored = since("1.36")
    volume_images_raise_ceiling = since("1.37")

    # Topology spread
    default_spread_tolerates_missing_keys = since("1.20.14 1.21.8 1.22.5 1.23")
    default_selector_from_owner_only = since("1.22")
    spread_counts_whole_domain = before("1.24")
    spread_rounds_score = since("1.24")
    spread_node_policies = since("1.26")
    spread_min_domains = since("1.27")
    spread_match_label_keys = since("1.27")
    spread_empty_selector_counts = before("1.27")
    spread_scores_without_constraints = before("1.28")

    # Pod affinity
    affinity_range_includes_zero = before("1.21")
    affinity_namespace_selector = since("1.22")
    own_negative_namespace_selector_matches_all = since("1.34")
    idle_affinity_filter_skipped = since("1.27")
    affinity_match_label_keys = since("1.31")

    # Volumes
    storage_capacity = since("1.21")
    read_write_once_pod = since("1.27")
    beta_zone_matches_stable = since("1.29")
    attachments_count = since("1.32")
    lost_claim_rejects_pod = since("1.23")
    missing_volume_rejects_pod = since("1.27")
    newest_default_class_wins = since("1.26")
    storage_capacity_scored = since("1.37")
    missing_driver_rejects_node = since("1.37")

    # Devices
    resource_claims = since("1.34")
    device_alternatives_scored = since("1.35")
    faulty_pools_passed_over = since("1.35")
    pools_judged_whole = since("1.35")
    later_alternative_takes_not_all = before("1.36")
    # Extended resources that a class serves, device taints, consumable capacity, partitions and binding conditions.
    device_features_on = since("1.36")
    device_taint_rules = since("1.37")

    # Queue and preemption
    nominated_node_first = since("1.22")
    futile_nomination_cleared = since("1.24")
    waits_only_for_own_victims = since("1.27")
    victims_sorted_by_priority = since("1.32")
    oversized_request_unresolvable = since("1.34")
    idle_scheduler_skips_backoff = since("1.33")

    # FailedScheduling text
    taint_reason = Behaviour(
        "node(s) had taint {{{key}: {value}}}, that the pod didn't tolerate",
        {"1.24": "node(s) had untolerated taint {{{key}: {value}}}", "1.34.2": "node(s) had untolerated taint(s)"},
    )
    node_affinity_reason = Behaviour(
        "node(s) didn't match Pod's node affinity", {"1.21": "node(s) didn't match Pod's node affinity/selector"}
    )
    pod_affinity_preamble = Behaviour(
        "node(s) didn't match pod affinity/anti-affinity",
        {"1.21": "node(s) didn't match pod affinity/anti-affinity rules", "1.22": ""},
    )
    volume_affinity_reason = Behaviour(
        "node(s) had volume node affinity conflict", {"1.33": "node(s) didn't match PersistentVolume's node affinity"}
    )
    single_pod_claim_reason = Behaviour(
        "node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode",
        {
            "1.34": "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode "
            "already in-use by another pod"
        },
    )
    whole_pod_reason_stands_alone = since("1.26")
    pinned_pods_skip_nodes = since("1.24")
    skipped_node_reason = Behaviour(
        "",
        {
            "1.27.14": "node is filtered out by the prefilter result",
            "1.28": "",
            "1.30": "node is filtered out by the prefilter result",
            "1.30.3": "",
            "1.32": "node(s) didn't satisfy plugin(s) [NodeAffinity]",
        },
    )

    # Checks that the API server makes only in some releases
    stateful_set_name_without_dots = since("1.27")
    spread_keys_apart_from_selector = between("1.27", "1.34")
    restart_policy_only_for_sidecars = between("1.29", "1.34")
    node_affinity_values_are_labels = since("1.33")
    pod_security = since("1.23")
    baseline_allows_reserved_ports = since("1.27")
    baseline_allows_keepalive = since("1.29")
    baseline_allows_engine_type = since("1.31")
    baseline_allows_tcp_buffers = since("1.32")
    restricted_drops_capabilities = since("1.22")
    restricted_forbids_root_user = since("1.23")
    restricted_spares_windows = since("1.25")
    user_namespaces_may_run_as_root = since("1.35")
    suspended_job_resources_mutable = since("1.36")

    # The API versions that a kind is served at, where that has changed or is more than the one that podplan lists it at
    budget_versions = Behaviour(("policy/v1beta1",), {"1.21": ("policy/v1", "policy/v1beta1"), "1.25": ("policy/v1",)})
    cron_job_versions = Behaviour(("batch/v1beta1",), {"1.21": ("batch/v1", "batch/v1beta1"), "1.25": ("batch/v1",)})
    autoscaler_versions = Behaviour(
        ("v2beta2", "v2beta1", "v1"),
        {"1.23": ("v2", "v2beta2", "v2beta1", "v1"), "1.25": ("v2", "v2beta2", "v1"), "1.26": ("v2", "v1")},
    )
    serves_early_betas = before("1.22")
    serves_runtime_class_beta = before("1.25")
    serves_storage_capacity_beta = before("1.27")
    serves_late_betas = before("1.25")

    # The fields that only some releases have. fields/table.txt names these, and lists every field up to `NEWEST`.
    cluster_name_field = before("1.25")
    service_topology_keys = before("1.22")
    claim_source_block = between("1.26", "1.31")
    fields_of_1_35 = since("1.35")
    fields_of_1_36 = since("1.36")
    fields_of_1_37 = since("1.37")
    pod_workload_ref = between("1.35", "1.36")

    # Controllers
    deletion_cost = since("1.22")
    logarithmic_scale_down = since("1.22")
    daemon_set_surge = since("1.22")
    stateful_set_ordinals = since("1.27")
    stateful_set_pod_index = since("1.28")
    stateful_set_max_unavailable = Behaviour(False, {"1.35": True, "1.35.4": False, "1.37": True})
    stateful_set_replaces_unavailable_first = since("1.37")
    stateful_set_may_recreate = since("1.37")
    budget_api = Behaviour("policy/v1beta1", {"1.21": "policy/v1"})
    namespace_name_label = since("1.21")
    unhealthy_pod_eviction_policy = since("1.27")
    drain_continues_after_failure = since("1.23")
    out_of_service_taint = since("1.26")
    node_grace_period = Behaviour(40.0, {"1.32": 50.0})


def nearest_release(version: Version) -> Release:
    release = Release(min(max(version, OLDEST), NEWEST))
    release.stands_in = version > NEWEST
    return release
