"""Why one node refuses a pod, as a clause that follows the node's name."""

from podplan.objects import labels
from podplan.report.wording.phrases import quantity
from podplan.report.wording.rejections import detail
from podplan.scheduler import evidence as e


def short_by(shortfall: e.Shortfall) -> str:
    if shortfall.resource == "pods":
        return "a pod slot"
    return f"{quantity(shortfall.resource, shortfall.needed - shortfall.free)} {shortfall.resource}"


def refuses(rejection: e.Rejection) -> str:
    match rejection.evidence:
        case e.Cordoned():
            return "is cordoned"
        case e.Untolerated(taint) if taint.key == labels.UNSCHEDULABLE:
            return "is cordoned"
        case e.Untolerated(taint) if taint.key in (labels.NOT_READY, labels.UNREACHABLE, labels.OUT_OF_SERVICE):
            return "is down"
        case e.Untolerated(taint):
            return f"has the taint {taint}"
        case e.Shortfall(allocatable=allocatable) as shortfall if allocatable:
            return f"is {short_by(shortfall)} short"
        case e.AntiAffinityConflict(other=other):
            return f"is barred by anti-affinity with {other}"
    return f"refuses it ({detail(rejection)})"
