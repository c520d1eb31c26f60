import pytest

from tests.recorded import cases, rehearse_case


def matching(result, case):
    return [
        each for each in result["outcomes"] if all(each[field] == value for field, value in case["expected"].items())
    ]


@pytest.mark.parametrize("name", cases("operations"))
def test_the_real_end_state_is_among_the_outcomes(name, tmp_path, capsys):
    case = cases("operations")[name]
    for runs in ("20", "200"):
        result = rehearse_case(case, tmp_path, capsys, "--runs", runs, "--search", "0", "--group-by", "placement")
        if matching(result, case):
            break
    assert matching(result, case)
    if case["expected"].get("drained") is False:
        assert result["verdict"] == "unsafe"


def test_the_search_finds_the_rare_pile_up_and_it_replays(tmp_path, capsys):
    case = cases("operations")["v1.20-policy-spread-no-zones"]
    result = rehearse_case(case, tmp_path, capsys, "--runs", "5")
    [piled] = [
        each for each in result["outcomes"] if len(each["placement"]["ReplicationController/default/hello"]) == 1
    ]
    assert (result["verdict"], result["exhaustive"]) == ("unsafe", True)
    again = rehearse_case(case, tmp_path, capsys, "--replay", piled["replay"])
    assert (again["verdict"], again["outcomes"][0]["placement"]) == ("unsafe", piled["placement"])
