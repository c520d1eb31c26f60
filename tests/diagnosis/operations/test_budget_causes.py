import pytest

from podplan.cluster.choices import Choices
from podplan.diagnosis.detection.latent import latent_budget_faults
from podplan.diagnosis.scene import Scene
from podplan.simulation.rehearsal import Rehearsal
from tests.builders import budget, drain, load, nodes, owned_by, pod, pod_spec, running, thing
from tests.diagnosis.operations.rehearsing import causes, failed, finding, rehearse, roots, unready, verified


def web(*on, **options):
    return running("Deployment", "web", list(on), **options)


def hpa(least):
    spec = {"scaleTargetRef": {"kind": "Deployment", "name": "web"}, "minReplicas": least, "maxReplicas": 9}
    return thing("HorizontalPodAutoscaler", "web", "autoscaling/v2", spec=spec)


def latent(objects):
    rehearsal = Rehearsal(load(objects)._start, ())
    return [link.cause for link in latent_budget_faults(Scene(rehearsal, rehearsal.run(Choices()), lambda _: None))]


@pytest.mark.parametrize(
    ("limit", "fix"),
    [
        ({"minAvailable": 2}, "Give deployment/web 3 replicas"),
        ({"minAvailable": "75%"}, "Give deployment/web 4 replicas"),
        ({"minAvailable": "100%"}, "Give pdb/web maxUnavailable 1"),
        ({"maxUnavailable": 0}, "Give pdb/web maxUnavailable 1"),
        ({}, "Give pdb/web maxUnavailable 1"),
    ],
)
def test_budget_never_allows(limit, fix):
    result = rehearse([*nodes(3), *web("n0", "n1"), budget("web", **limit)], drain("n0"))
    assert causes(result) == {"pdb-never-allows"}
    assert fix in verified(finding(result, "pdb-never-allows"))


@pytest.mark.parametrize("limit", [{"minAvailable": 1}, {"minAvailable": "50%"}, {"maxUnavailable": "1%"}])
def test_budget_that_allows_one_is_not_named(limit):
    objects = [*nodes(3), *web("n0", "n1"), budget("web", **limit)]
    assert not causes(rehearse(objects, drain("n0")))
    assert not latent(objects)


def test_replicas_are_raised_through_the_hpa():
    result = rehearse([*nodes(3), *web("n0", "n1"), budget("web", minAvailable=2), hpa(2)], drain("n0"))
    [fix] = [each for each in finding(result, "pdb-never-allows").fixes if "replicas" in each.summary]
    assert fix.verified
    assert "minReplicas" in (fix.patch or "") + (fix.command or "")


def test_budget_that_never_allows_at_the_hpa_minimum_is_latent():
    objects = [*nodes(3), *web("n0", "n1", "n2"), budget("web", minAvailable=2)]
    [cause] = latent([*objects, hpa(2)])
    assert (cause.id, cause.pods, cause.needed) == ("pdb-never-allows", 2, 2)
    assert "at its minimum" in cause.describe()
    assert not latent([*objects, hpa(3)])


def test_an_operators_budget_is_not_edited():
    owned = budget("web", minAvailable=2)
    owned["metadata"] |= owned_by("Cluster", "db", "postgresql.example.test/v1")
    found = finding(rehearse([*nodes(3), *web("n0", "n1"), owned], drain("n0")), "pdb-never-allows")
    assert "cluster/db owns it" in found.summary
    assert [(fix.patch, fix.verified) for fix in found.fixes] == [(None, False)]


def test_overlapping_budgets_are_told_apart():
    wide = thing("PodDisruptionBudget", "wide", "policy/v1", spec={"selector": {}, "maxUnavailable": 1})
    objects = [*nodes(3), *web("n0", "n1"), *running("Deployment", "api", ["n1", "n2"]), wide]
    assert not latent(objects)
    objects.append(budget("web", maxUnavailable=1))
    found = finding(rehearse(objects, drain("n0")), "pdb-invalid-coverage")
    assert "Narrow the selector of pdb/wide with app=api" in verified(found)
    assert [cause.id for cause in latent(objects)] == ["pdb-invalid-coverage"]


def test_budget_cannot_count_a_jobs_pod():
    job = running("Job", "migrate", ["n2"])
    job[-1]["metadata"]["labels"] = {"app": "web", "job-name": "migrate"}
    objects = [*nodes(3), *web("n0", "n1"), *job]
    found = finding(rehearse([*objects, budget("web", maxUnavailable=1)], drain("n0")), "pdb-invalid-coverage")
    assert "job/migrate has no scale" in found.summary
    assert "Narrow the selector of pdb/web with !job-name" in verified(found)
    assert not causes(rehearse([*objects, budget("web", minAvailable=1)], drain("n0")))


def test_budget_cannot_count_pods_without_a_controller():
    objects = [*nodes(2), pod("solo", "n0", {"app": "web"}), budget("web", maxUnavailable=1)]
    assert "no controller" in finding(rehearse(objects, drain("n0", force=True)), "pdb-invalid-coverage").summary


def test_unready_pod_elsewhere_holds_the_budget():
    objects = [*nodes(3), *web("n0", "n1", "n2"), budget("web", minAvailable=2)]
    assert not causes(rehearse(objects, drain("n0")))
    unready(objects[-2])
    result = rehearse(objects, drain("n0"))
    assert causes(result) == {"pdb-held-by-unhealthy-pods"}
    assert "web-2 (on n2) has not been ready for" in result.findings[0].summary
    assert "Set unhealthyPodEvictionPolicy to AlwaysAllow in pdb/web" in failed(result.findings[0])


@pytest.mark.parametrize(("version", "offered"), [("1.34.3", True), ("1.25.0", False)])
def test_always_allow_frees_unready_pods_where_the_release_has_it(version, offered):
    objects = [*nodes(3), *web("n0", "n1", "n2"), budget("web", minAvailable=2)]
    unready(objects[-2]), unready(objects[-3])
    found = finding(rehearse(objects, drain("n2"), kube_version=version), "pdb-held-by-unhealthy-pods")
    assert any("AlwaysAllow" in each for each in verified(found)) == offered


def test_pending_replacement_chains_to_its_cause():
    objects = [*web("n0", "n1", "n2", pods=pod_spec("3")), budget("web", maxUnavailable=1)]
    result = rehearse([*nodes(3), *objects], drain("n0", "n1"))
    assert [each.cause for each in result.findings] == ["requests-do-not-fit", "drain-replacement-pending"]
    assert roots(result, "drain-replacement-pending") == ["requests-do-not-fit"]
    assert "First add 2 nodes like n0 and n1" in verified(result.findings[1])
    assert not causes(rehearse([*nodes(5), *objects], drain("n0", "n1")))


def test_pod_that_was_pending_before_is_no_replacement():
    objects = [*nodes(2), *web("n0", "n1", None, pods=pod_spec("3")), budget("web", maxUnavailable=1)]
    result = rehearse(objects, drain("n0"))
    assert "drain-replacement-pending" not in causes(result)
    assert roots(result, "pdb-held-by-unhealthy-pods") == ["requests-do-not-fit"]
