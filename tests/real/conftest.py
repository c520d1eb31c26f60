"""Real control planes for the tests in this folder, and a loud word when there is none."""

import os
from contextlib import ExitStack

import pytest

from testbed.control_plane import control_plane
from testbed.releases import Unavailable

NO_CONTROL_PLANE = "NO REAL CONTROL PLANE"


def _give_up(error):
    in_ci = os.environ.get("CI", "").lower() in ("true", "1")
    (pytest.fail if in_ci else pytest.skip)(f"{NO_CONTROL_PLANE}: {error}")


@pytest.fixture(scope="session")
def plane_of():
    """Gives the control plane of a release, started once. A test leaves it empty for the next."""
    planes, refusals = {}, {}

    def plane(release):
        if release not in planes and release not in refusals:
            try:
                planes[release] = stack.enter_context(control_plane(release))
            except Unavailable as error:
                refusals[release] = error
        if release in refusals:
            _give_up(refusals[release])
        return planes[release]

    with ExitStack() as stack:
        yield plane


@pytest.fixture
def release(request):
    """The release of the test's parameter, installed, for a test that starts a control plane of its own."""
    try:
        request.param.install()
    except Unavailable as error:
        _give_up(error)
    return request.param


def pytest_terminal_summary(terminalreporter):
    skipped = [
        report for report in terminalreporter.stats.get("skipped", []) if NO_CONTROL_PLANE in str(report.longrepr)
    ]
    if not skipped:
        return
    terminalreporter.section(f"{len(skipped)} TESTS AGAINST REAL KUBERNETES DID NOT RUN", "!", red=True, bold=True)
    for reason in sorted({report.longrepr[2].partition(f"{NO_CONTROL_PLANE}: ")[2] for report in skipped}):
        terminalreporter.line(reason, red=True)
    terminalreporter.line("podplan was not compared with the real binaries. See docs/testing.md.", red=True)
