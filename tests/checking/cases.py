"""Short ways to check a small cluster."""

import podplan
from tests.builders import load, running, thing

ONE_BY_ONE = {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}


def check(objects, manifests=None, selector=None, ignore_files=(), runs=3, search=0, **options):
    cluster = load(objects, manifests, **options)
    return podplan.check(cluster, selector=selector, ignore_files=ignore_files, runs=runs, search=search, fixes="none")


def deployment(name, on, *arguments, **spec):
    return running("Deployment", name, on, *arguments, **spec)


def within(namespace, objects):
    return [each | {"metadata": each["metadata"] | {"namespace": namespace}} for each in objects]


def hpa(name, least, most, **spec):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}
    spec |= {"scaleTargetRef": target, "minReplicas": least, "maxReplicas": most}
    return thing("HorizontalPodAutoscaler", name, "autoscaling/v2", spec=spec)


def causes(result):
    return [(each.cause, each.subject.rpartition("/")[2], each.severity) for each in result.findings]


def fates(result, name):
    return next(each.trials for each in result.workloads if each.workload.endswith(f"/{name}"))
