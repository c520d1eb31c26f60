"""Runs a scenario with its fixes tried, and picks findings out of the result."""

import podplan
from tests.builders import load


def rehearse(objects, *steps, fixes="verify", **options):
    return podplan.simulate(load(objects, **options), {"steps": list(steps)}, runs=5, search=0, fixes=fixes)


def causes(result):
    return {each.cause for each in result.findings}


def finding(result, cause):
    [found] = [each for each in result.findings if each.cause == cause]
    return found


def roots(result, cause):
    return [result.findings[index].cause for index in finding(result, cause).caused_by]


def verified(found):
    return [fix.summary.rstrip(".") for fix in found.fixes if fix.verified]


def failed(found):
    return [fix.summary.rstrip(".") for fix in found.fixes if fix.failed]


def restart(workload="deployment/web"):
    return {"restart": {"workload": workload}}


def unready(pod):
    pod["status"]["conditions"][0]["status"] = "False"
    return pod
