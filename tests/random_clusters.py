"""Seeded random clusters and operations for property tests."""

from tests.builders import HOSTNAME, PREFERRED, ZONE, apart, budget, drain, node, nodes, pod, pod_spec, running, spread


def random_nodes(rng, count):
    def one(number):
        taints = rng.choice([[], [], [], [], [{"key": "soft", "effect": "PreferNoSchedule"}]])
        images = rng.choice([[], [{"names": ["app:1"], "sizeBytes": 600_000_000}]])
        size = rng.choice([("2", "4Gi"), ("4", "16Gi"), ("8", "16Gi")])
        pool = {"pool": rng.choice("aab")}
        return node(f"n{number}", *size, zone=f"z{number % 3}", labels=pool, status={"images": images}, taints=taints)

    return [one(number) for number in range(count)]


def random_rules(rng, app):
    term = apart(app)["podAntiAffinity"].popitem()[1][0]
    return rng.choice(
        [
            {},
            {"affinity": apart(app)},
            {"affinity": {"podAntiAffinity": {PREFERRED: [{"weight": 50, "podAffinityTerm": term}]}}},
            {"topologySpreadConstraints": spread(app, ZONE)},
            {
                "topologySpreadConstraints": spread(app, HOSTNAME, "ScheduleAnyway")
                + spread(app, ZONE, "ScheduleAnyway")
            },
            {"nodeSelector": {"pool": "a"}},
        ]
    )


def random_pending_pods(rng, count):
    """In runs of replicas."""
    pods = []
    while len(pods) < count:
        app, cpu = f"app{len(pods)}", rng.choice(["100m", "500m", "1500m", "3"])
        rules = random_rules(rng, app)
        pods += [pod(f"{app}-{n}", labels={"app": app}, cpu=cpu, **rules) for n in range(rng.choice([1, 2, 12]))]
    return pods[:count]


def random_operation(rng, node_count, workload_count, most_replicas):
    """The objects of a running cluster, and a step to rehearse on it."""
    # Equal nodes make ties.
    objects, targets = rng.choice([random_nodes(rng, node_count), nodes(node_count, 3, labels={"pool": "a"})]), []
    names = [each["metadata"]["name"] for each in objects]
    for number in range(workload_count):
        app, kind = f"app{number}", rng.choice(["Deployment", "Deployment", "StatefulSet"])
        on = rng.sample(names, rng.randint(1, min(most_replicas, node_count)))
        objects += running(kind, app, on, pod_spec(rng.choice(["100m", "400m", "600m"]), **random_rules(rng, app)))
        objects += rng.choice([[], [budget(app, maxUnavailable=1)], [budget(app, minAvailable=1)]])
        targets.append(f"{kind}/{app}")
    steps = [
        drain(*rng.sample(names, rng.choice([1, 1, 2]))),
        {"restart": {"workload": rng.choice(targets)}},
        {"scale": {"workload": rng.choice(targets), "replicas": rng.randint(0, 2 * most_replicas)}},
        {"fail": {"nodes": [rng.choice(names)], "deleted": rng.random() < 0.5}},
        {"upgrade": {"zone": "z0", "maxSurge": rng.randint(0, 1), "maxUnavailable": 1}},
    ]
    return objects, rng.choice(steps)
