"""What `apply` and `scale` do to a workload that is there already."""

import pytest

from tests.builders import container, nodes, pod_spec, running, simulate, times, workload


@pytest.mark.parametrize(
    ("field", "rolls"),
    [({"env": [{"name": "A", "value": "1"}]}, True), ({"args": ["-v"]}, True), ({"imagePullPolicy": "Always"}, False)],
)
def test_dropping_a_field_starts_a_rollout_unless_it_may_be_a_default(field, rolls):
    live = running("Deployment", "web", ["n0", "n1"], pod_spec(containers=[container(**field)]))
    result = simulate([*nodes(2), *live], manifests=[workload("Deployment", "web", 2)])
    assert bool(times(result, "Created")) == rolls
