"""When the descheduler runs, which pods it counts, and when a strategy that is not modelled matters."""

import pytest

import podplan
from podplan.cli.main import main
from podplan.objects.affinity import PREFERRED, REQUIRED
from podplan.objects.errors import InputError
from tests.builders import (
    HOSTNAME,
    apart,
    container,
    drain,
    node,
    nodes,
    owned_by,
    pod,
    pod_spec,
    simulate,
    spread,
    thing,
    times,
    workload,
    write,
)
from tests.diagnosis.operations.test_eviction_loops import DUPLICATES, SPREAD, evictions, old_policy, policy, web

NOON = "2030-01-07T12:00:00Z"
CROWDED = [*nodes(2), *web("n0", "n0"), policy(DUPLICATES)]


def its_pods(*arguments):
    return pod_spec(containers=[container(image="descheduler:v0.33.0", args=["--policy-config-file=/p", *arguments])])


def cron_job(schedule, **spec):
    spec |= {
        "schedule": schedule,
        "jobTemplate": {"spec": {"template": {"spec": its_pods() | {"restartPolicy": "Never"}}}},
    }
    return thing("CronJob", "descheduler", "batch/v1", spec=spec)


def passes(objects, *steps, **options):
    return times(simulate(objects, *steps, runs=1, now=NOON, **options), "Descheduling")


@pytest.mark.parametrize(
    ("job", "expected"),
    [
        (cron_job("*/2 * * * *"), [120]),
        (cron_job("0 15 * * ?"), [3 * 3600]),
        (cron_job("0 15 * * *", timeZone="Europe/Berlin"), [2 * 3600]),
        (cron_job("CRON_TZ=Europe/Berlin 0 15 * * *"), [2 * 3600]),
        (cron_job("@daily"), [12 * 3600]),
        (cron_job("@every 90s"), [90]),
        (cron_job("@yearly"), []),
        (cron_job("0 0 31 2 *"), []),
        (cron_job("*/2 * * * *", suspend=True), []),
    ],
)
def test_a_cron_job_runs_on_its_schedule(job, expected):
    assert passes([*CROWDED, job]) == expected


def test_a_distant_pass_is_no_part_of_an_operation():
    objects, step = [*CROWDED, cron_job("0 15 * * *")], {"label": {"nodes": ["n0"], "labels": {"a": "b"}}}
    assert passes(objects, step) == passes(objects, step, duration="2h") == []
    assert passes(objects, step, duration="4h") == [3 * 3600]


def test_a_change_after_an_idle_pass_waits_for_the_next():
    objects = [node("n0"), node("n1", unschedulable=True), *web("n0", "n0"), cron_job("*/10 * * * *")]
    rules = policy(DUPLICATES, evictor={"nodeFit": True})
    assert passes([*objects, rules], {"at": "13m", "uncordon": {"nodes": ["n1"]}}) == [1200]


@pytest.mark.parametrize(
    ("job", "field"),
    [(cron_job("61 * * * *"), "spec.schedule"), (cron_job("@daily", timeZone="Mars"), "spec.timeZone")],
)
def test_a_bad_schedule_is_an_input_error(job, field):
    with pytest.raises(InputError, match=field):
        passes([*CROWDED, job])


def test_manifests_install_and_stop_it():
    fast = workload("Deployment", "descheduler", 1, its_pods("--descheduling-interval", "10s"))
    assert passes(CROWDED, {"apply": {"objects": [fast]}}) == [20]
    live = [*CROWDED, cron_job("*/2 * * * *")]
    assert passes(live, {"apply": {"objects": [cron_job("*/2 * * * *", suspend=True)]}}) == []
    assert passes(live, {"delete": {"object": "cronjob/descheduler"}}) == []


@pytest.mark.parametrize(("option", "first"), [("--from", 40), ("-f", 50)])
def test_an_anonymized_snapshot_keeps_the_interval(option, first, tmp_path, capsys):
    fast = workload("Deployment", "tidy", 1, its_pods("--descheduling-interval", "40s"))
    files = ["--from", write(tmp_path / "c.json", CROWDED), option, write(tmp_path / "d.json", [fast])]
    main(["snapshot", *files, "--complete", "--anonymize"])
    (tmp_path / "s.yaml").write_text(capsys.readouterr().out)
    result = podplan.simulate(podplan.load(tmp_path / "s.yaml"), {"steps": []}, runs=1, search=0, fixes="none")
    assert times(result, "Descheduling")[0] == first


def test_the_spread_counts_only_evictable_pods():
    movable = web("n0", "n0", topologySpreadConstraints=spread("web", HOSTNAME, "ScheduleAnyway"))
    rules = policy(SPREAD, {"constraints": ["ScheduleAnyway"]})
    others = [pod(f"p{n}", "n1", {"app": "web"}, metadata=owned_by("Thing", "t", "example.com/v1")) for n in range(2)]
    assert evictions([*nodes(2), *movable, *others, rules]) == 0
    bare = [pod(f"p{n}", "n1", {"app": "web"}) for n in range(2)]
    assert evictions([*nodes(2), *movable, *bare, rules]) > 0


def restarted(count):
    objects = web("n0")
    objects[-1]["status"]["containerStatuses"] = [{"name": "main", "restartCount": count}]
    return objects


def wanting(name, kind):
    term = {"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": [name]}]}
    rule = {"nodeSelectorTerms": [term]} if kind == REQUIRED else [{"weight": 1, "preference": term}]
    return web("n0", affinity={"nodeAffinity": {kind: rule}})


RESTARTS, TAINTS = "RemovePodsHavingTooManyRestarts", "RemovePodsViolatingNodeTaints"
AFFINITY, ANTI = "RemovePodsViolatingNodeAffinity", "RemovePodsViolatingInterPodAntiAffinity"


@pytest.mark.parametrize(
    ("rules", "objects", "unknown"),
    [
        (policy(RESTARTS, {"podRestartThreshold": 5}), restarted(5), True),
        (policy(RESTARTS, {"podRestartThreshold": 5}), restarted(4), False),
        (policy(RESTARTS, {"podRestartThreshold": 5}, {"minReplicas": 2}), restarted(5), False),
        (old_policy(RESTARTS, podsHavingTooManyRestarts={"podRestartThreshold": 5}), restarted(4), False),
        (policy("PodLifeTime", {"maxPodLifeTimeSeconds": 60}), web("n0"), True),
        (policy("PodLifeTime", {"maxPodLifeTimeSeconds": 60, "states": ["Pending"]}), web("n0"), False),
        (policy("PodLifeTime", {"maxPodLifeTimeSeconds": 10**9}), web("n0"), False),
        (policy(TAINTS), web("tainted"), True),
        (policy(TAINTS), web("n0"), False),
        (policy(TAINTS, {"excludedTaints": ["team=a"]}), web("tainted"), False),
        (policy(TAINTS, {"includedTaints": ["other"]}), web("tainted"), False),
        (policy(AFFINITY, {"nodeAffinityType": [REQUIRED]}), wanting("n1", REQUIRED), True),
        (policy(AFFINITY, {"nodeAffinityType": [REQUIRED]}), wanting("gone", REQUIRED), False),
        (policy(AFFINITY, {"nodeAffinityType": [REQUIRED]}), wanting("n1", PREFERRED), False),
        (policy(AFFINITY, {"nodeAffinityType": [PREFERRED]}), wanting("n1", PREFERRED), True),
        (policy(AFFINITY, {"nodeAffinityType": [PREFERRED]}), wanting("n0", PREFERRED), False),
        (policy(ANTI), web("n0", "n0", affinity=apart("web")), True),
        (policy(ANTI), web("n0", "n1", affinity=apart("web")), False),
        (policy("RemoveFailedPods"), web("n0"), False),
        (policy("OurOwnPlugin"), [], True),
    ],
)
def test_a_strategy_is_an_unknown_only_with_a_pod_to_act_on(rules, objects, unknown):
    tainted = node("tainted", taints=[{"key": "team", "value": "a", "effect": "NoSchedule"}])
    result = simulate([*nodes(2), tainted, *objects, rules], runs=1)
    assert [each.id for each in result.unknowns] == ["descheduler-strategy"] * unknown


def test_a_cordon_gives_it_pods_and_a_drain_does_not():
    objects = [*nodes(2), *web("n0", "n1"), policy(TAINTS)]
    assert simulate(objects, {"cordon": {"nodes": ["n0"]}}, runs=1).verdict == "unknown"
    assert simulate(objects, drain("n0"), runs=1).unknowns == []
