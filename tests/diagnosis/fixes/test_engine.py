"""What counts as proof. The remedies here are made by hand, so that bad ones can be tried too."""

from dataclasses import replace

import pytest
from msgspec import convert

import podplan
from podplan.api.simulating import rehearse
from podplan.diagnosis.fixes.changes import clash, undoes
from podplan.diagnosis.fixes.engine import attach_fixes
from podplan.diagnosis.fixes.model import Case
from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.objects.edits import Edit
from podplan.objects.node import Node
from podplan.simulation import symptoms
from podplan.simulation.exploring.explorer import Effort
from podplan.simulation.rehearsal import settled
from tests.builders import HOSTNAME, apart, budget, drain, load, node, nodes, pod_spec, running, spread, workload

WEB, BUDGET, POD = "Deployment/default/web", "PodDisruptionBudget/default/web", ("spec", "template", "spec")
RESTART = {"restart": {"workload": "deployment/web"}}
ONE_DOWN = ("spec", "strategy", "rollingUpdate"), {"maxUnavailable": 1, "maxSurge": 0}


def edit(path, value, ref=WEB, harm=Harm.NONE):
    return Remedy("Edit it", harm=harm, edits=(Edit(ref, path, value),))


def case(objects, steps, remedies, duration=None, **options):
    """The first finding with these remedies in place of its own."""
    rehearsed = rehearse(load(objects, **options), steps, Effort(runs=5, search=0), duration)
    return Case(replace(rehearsed.findings[0], remedies=list(remedies)), rehearsed.exploration.rehearsal)


def fixes_for(objects, steps, *remedies, mode="verify", **options):
    one = case(objects, steps, remedies, **options)
    attach_fixes([one], mode)
    return one.fixes


def alone(fixes):
    return next(fix for fix in fixes if len(fix.remedies) == 1 and not fix.in_place_of)


DEADLOCK = [*nodes(3, zones=3), *running("Deployment", "web", ["n0", "n1", "n2"], pod_spec(affinity=apart("web")))]


def test_a_cure_is_verified_and_stressed():
    [fix] = fixes_for(DEADLOCK, [RESTART], edit(*ONE_DOWN))
    assert set(fix.proof.stresses) == {"drain", "rollout", "zone loss"}
    assert not fix.targets[WEB].in_manifests


def test_a_change_that_leaves_the_symptom_fails():
    fix = alone(fixes_for(DEADLOCK, [RESTART], edit(("spec", "minReadySeconds"), 5)))
    assert not fix.verified
    assert fix.failure.stage.kind == "scenario"


def test_the_rollout_of_the_fix_must_itself_finish():
    fix = alone(fixes_for(DEADLOCK, [RESTART], edit((*POD, "terminationGracePeriodSeconds"), 5)))
    assert fix.failure.stage.kind == "change"
    assert isinstance(fix.failure.what, symptoms.RolloutStuck)


def test_moving_the_pod_off_the_drained_node_is_no_cure():
    objects = [*nodes(3), *running("Deployment", "web", ["n0"])]
    away = {"key": HOSTNAME, "operator": "NotIn", "values": ["n0"]}
    terms = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchExpressions": [away]}]}}
    fix = alone(fixes_for(objects, [drain("n0")], edit((*POD, "affinity", "nodeAffinity"), terms)))
    assert fix.failure.stage.kind == "elsewhere"
    assert isinstance(fix.failure.what, symptoms.Outage)


def piled_up(**options):
    """Two nodes, of which one has the large image, and six replicas whose soft rule counts nothing."""
    images = {"images": [{"names": ["app:1"], "sizeBytes": 5_700_000_000}]}
    pods = {"containers": [{"name": "main", "image": "app:1"}]}
    pods["topologySpreadConstraints"] = spread("typo", HOSTNAME, "ScheduleAnyway")
    objects = [node("n0", cpu="8", memory="28Gi", status=images), node("n1", cpu="8", memory="28Gi")]
    mend = edit((*POD, "topologySpreadConstraints", 0, "labelSelector", "matchLabels", "app"), "web")
    return fixes_for(objects, [], mend, manifests=[workload("Deployment", "web", 6, pods)], **options)


def test_a_milder_form_of_the_symptom_is_no_cure_and_is_added_to():
    fixes = piled_up()
    assert isinstance(alone(fixes).failure.what, symptoms.Skewed)
    assert len(fixes[0].remedies) == 2
    assert fixes[0].proof.spread == (3, 3)
    assert fixes[0].targets[WEB].in_manifests


def test_a_rule_that_would_deadlock_the_next_rollout_gets_its_remedy_too():
    images = {"images": [{"names": ["app:1"], "sizeBytes": 5_700_000_000}]}
    objects = [node("n0", status=images), node("n1"), node("n2", unschedulable=True)]
    web = workload("Deployment", "web", 2, pod_spec(topologySpreadConstraints=spread("x", HOSTNAME, "ScheduleAnyway")))
    fixes = fixes_for(objects, [], edit((*POD, "affinity"), apart("web")), manifests=[web])
    assert alone(fixes).failure.stage.kind == "rollout"
    assert fixes[0].verified
    assert len(fixes[0].remedies) > 1


def test_a_fix_for_one_of_two_blockers_says_that_the_drain_still_hangs():
    objects = [*nodes(3), budget("web", minAvailable=2), budget("api", minAvailable=2)]
    objects += [*running("Deployment", "web", ["n0", "n1"]), *running("Deployment", "api", ["n0", "n2"])]
    result = podplan.simulate(load(objects), [drain("n0")], runs=5)
    fix = next(finding.fixes[0] for finding in result.findings if finding.subject == BUDGET)
    assert "Not fixed: for another cause, the drain of n0 hangs on api-0" in fix.trial
    assert not fix.trade_offs


def test_a_combined_fix_gives_way_to_the_part_of_it_that_is_enough():
    fixes = fixes_for(DEADLOCK, [RESTART], edit(("spec", "minReadySeconds"), 5))
    assert [each.summary for each in fixes[0].remedies] == ["Set maxUnavailable to 1 and maxSurge to 0"]
    assert all(len(fix.remedies) == 1 for fix in fixes if fix.verified)


def test_a_blocker_that_a_fix_uncovers_gets_its_remedy_too():
    pods = pod_spec(volumes=[{"name": "tmp", "emptyDir": {}}])
    objects = [*nodes(3), budget("web", minAvailable=2), *running("Deployment", "web", ["n0", "n1"], pods)]
    fixes = fixes_for(objects, [drain("n0")], Remedy("Add a flag", operation_fields={"delete_emptydir_data": True}))
    assert isinstance(alone(fixes).failure.what, symptoms.DrainBlocked)
    assert fixes[0].verified


def test_a_lesser_harm_is_a_trade_off():
    objects = [*nodes(2), budget("web", minAvailable=1), *running("Deployment", "web", ["n0"])]
    [fix] = fixes_for(objects, [drain("n0")], edit(("spec", "minAvailable"), 0, BUDGET))
    assert fix.verified
    assert [type(each.what) for each in fix.trade_offs] == [symptoms.Outage]


def test_ranking_is_by_harm_then_size():
    small = ("spec", "strategy", "rollingUpdate", "maxUnavailable")
    spare = Remedy("Spend more", harm=Harm.MINOR, created=(convert(node("n3", zone="z0"), Node),))
    ranked = [edit(small, 1), edit(*ONE_DOWN), spare, Remedy("Think again")]
    fixes = fixes_for(DEADLOCK, [RESTART], *reversed(ranked))
    assert [fix.remedies[0] for fix in fixes] == ranked
    assert [fix.verified for fix in fixes] == [True, True, True, False]


def test_a_cure_that_loses_data_comes_even_after_advice():
    fixes = fixes_for(DEADLOCK, [RESTART], edit(*ONE_DOWN, harm=Harm.DATA_LOSS), Remedy("Think again"))
    assert [(fix.harm, fix.verified) for fix in fixes] == [(Harm.NONE, False), (Harm.DATA_LOSS, True)]


def test_a_change_that_the_server_would_refuse_fails():
    [fix] = fixes_for(
        [*nodes(1)], [], edit(("spec", "replicas"), -1), manifests=[workload("Deployment", "web", 1, pod_spec("9"))]
    )
    assert "replicas" in fix.failure.what


def test_nothing_is_verified_against_a_symptom_that_passes_by_itself():
    objects = [*nodes(1), *running("Deployment", "web", ["n0"], pod_spec("3"))]
    steps = [
        {"scale": {"workload": "deployment/web", "replicas": 2}},
        {"at": "1h", "add-nodes": {"spec": "1x4cpu/8Gi"}},
    ]
    [fix] = fixes_for(objects, steps, edit(("spec", "minReadySeconds"), 1), duration="1m")
    assert fix.untried == "passes"


def test_a_manifest_that_was_settled_into_the_start_is_still_the_one_to_edit():
    web = workload("Deployment", "web", 3, pod_spec(affinity=apart("web")))
    one = case(nodes(3), [RESTART], [edit(*ONE_DOWN)], manifests=[web])
    rehearsal = one.rehearsal
    applying = rehearsal.steps[0].operation
    one.rehearsal = replace(rehearsal, start=settled(rehearsal.start, [applying]), steps=rehearsal.steps[1:])
    attach_fixes([one], "verify")
    assert one.fixes[0].verified
    assert one.fixes[0].targets[WEB].in_manifests


@pytest.mark.parametrize(("mode", "expected"), [("none", []), ("suggest", ["not-asked"])])
def test_the_other_modes_run_nothing(mode, expected):
    assert [fix.untried for fix in fixes_for(DEADLOCK, [RESTART], edit(*ONE_DOWN), mode=mode)] == expected


def test_what_the_work_does_not_reach_says_so():
    cases = [case(DEADLOCK, [RESTART], [edit(*ONE_DOWN)]) for _ in range(2)]
    cases[1].finding.entry = 1
    attach_fixes(cases, "verify", work=1)
    assert cases[0].fixes[0].verified
    assert cases[1].fixes[0].untried == "out-of-work"


def test_the_lead_of_each_entry_is_tried_before_the_rest_of_any():
    cases = [case(DEADLOCK, [RESTART], [edit(*ONE_DOWN)]) for _ in range(3)]
    cases[2].finding.entry = 1
    attach_fixes(cases, "verify", work=8_000)
    assert [each.fixes[0].untried for each in cases] == [None, "out-of-work", None]


def test_a_budget_is_stressed_only_by_what_asks_it():
    objects = [*nodes(3, zones=3), budget("web", minAvailable=2), *running("Deployment", "web", ["n0", "n1"])]
    [fix] = fixes_for(objects, [drain("n0")], edit(("spec", "minAvailable"), 1, BUDGET))
    assert fix.proof.stresses == ("drain",)


def test_remedies_clash_on_one_field_or_one_renumbered_list():
    rules = (*POD, "topologySpreadConstraints")
    assert clash([edit((*rules, 0), {"maxSkew": 1})], [edit((*rules, 0, "maxSkew"), 2)])
    assert clash([edit((*rules, 0), None)], [edit((*rules, 1, "maxSkew"), 2)])
    assert not clash([edit((*rules, 0, "maxSkew"), 2)], [edit((*rules, 1, "maxSkew"), 2)])


def test_a_later_remedy_may_add_to_an_earlier_one_but_not_undo_it():
    rule = (*POD, "topologySpreadConstraints", 0)
    hard = [edit(rule, {"whenUnsatisfiable": "DoNotSchedule"})]
    assert undoes(edit((*rule, "whenUnsatisfiable"), "ScheduleAnyway"), hard)
    assert not undoes(edit((*rule, "nodeTaintsPolicy"), "Honor"), hard)


def test_a_scenario_that_is_too_costly_to_run_twice_leaves_the_work_to_the_others():
    costly, cheap = (case(DEADLOCK, [RESTART], [edit(*ONE_DOWN)]) for _ in range(2))
    costly.outcomes = [replace(costly.rehearsal.outcome(costly.rehearsal.replay("s0"), "s0"), work=10**6)]
    attach_fixes([costly, cheap], "verify")
    assert (costly.fixes[0].untried, cheap.fixes[0].verified) == ("out-of-work", True)
