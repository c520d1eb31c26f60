"""A workload at its HPA's minimum is first scaled out, so that there is something to scale in."""

import json

import pytest

from podplan.cli.main import main
from tests.builders import nodes, write
from tests.checking.cases import check, deployment, hpa

WEB = [*nodes(3), *deployment("web", ["n0", "n1"])]


@pytest.mark.parametrize(("most", "added"), [(5, 3), (100, 30)])
def test_it_goes_up_by_at_most_30_and_comes_back(most, added, tmp_path, capsys):
    objects = [*WEB, hpa("web", 2, most)]
    assert check(objects, runs=1).trials.counts.get("scale-in") == 1
    cluster = ["--from", write(tmp_path / "c.json", objects), "--complete"]
    main(["check", *cluster, "--replay", "scale-in:Deployment/default/web:s0", "--fixes", "none", "-o", "json"])
    happened = [each["event"] for each in json.loads(capsys.readouterr().out)["timeline"]]
    assert (happened.count("Created"), happened.count("Deleted")) == (added, added)


@pytest.mark.parametrize(("on", "least", "most"), [(["n0", "n1"], 2, 2), (["n0"], 1, 5)])
def test_there_is_no_trial_where_nothing_could_end_skewed(on, least, most):
    assert "scale-in" not in check([*nodes(3), *deployment("web", on), hpa("web", least, most)]).trials.counts
