"""Scenarios as other programs write them."""

import pytest

import podplan


def test_whole_numbers_may_have_a_point_and_a_description_may_be_empty():
    cluster = podplan.load(nodes="2x2cpu/4Gi")
    steps = [{"drain": {"nodes": ["node-1"], "gracePeriod": 10.0}}]
    assert podplan.simulate(cluster, {"description": None, "steps": steps}, runs=1).outcomes[0].drained


def test_a_fraction_or_an_empty_switch_is_refused():
    cluster = podplan.load(nodes="2x2cpu/4Gi")
    for field, value in (("gracePeriod", 1.5), ("force", None)):
        with pytest.raises(podplan.InputError, match=field):
            podplan.simulate(cluster, [{"drain": {"nodes": ["node-1"], field: value}}])
