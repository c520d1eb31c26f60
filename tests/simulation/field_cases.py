"""One field of a Deployment each, and what comes of it. The tests in tests/real ask the API server the same."""

from podplan.objects.edits import set_field
from tests.builders import workload

POD = "spec.template.spec"
CONTAINER = f"{POD}.containers.0"
CASES = [
    (f"{CONTAINER}.readynessProbe", {}, "unsafe"),
    (f"{CONTAINER}.env", [{"name": "A", "vaule": "1"}], "unsafe"),
    (f"{CONTAINER}.Args", ["a"], "unsafe"),
    (f"{POD}.securityContext", {"readOnlyRootFilesystem": True}, "unsafe"),
    (f"{POD}.schedulingGroup", {"podGroupName": "a"}, "unsafe"),
    (f"{POD}.dnsConfig", {"nameserver": None}, "unsafe"),
    ("spec.serviceName", "web", "unsafe"),
    ("metadata.label", {"a": "b"}, "unsafe"),
    (f"{CONTAINER}.env", [{"name": "A", "value": 1}], "error"),
    (f"{CONTAINER}.env", {"A": "1"}, "error"),
    (f"{CONTAINER}.args", ["--port", 80], "error"),
    (f"{CONTAINER}.livenessProbe", {"tcpSocket": {"port": 80}, "periodSeconds": "5"}, "error"),
    (f"{POD}.enableServiceLinks", "false", "error"),
    (f"{POD}.imagePullSecrets", ["registry"], "error"),
    (f"{POD}.volumes", [{"name": "a", "emptyDir": {"sizeLimit": "1GB"}}], "error"),
    (f"{POD}.volumes", [{"name": "a", "emptyDir": {"sizeLimit": 1000000}}], "safe"),
    (f"{CONTAINER}.env", [{"name": "A", "value": None}], "safe"),
    (f"{CONTAINER}.livenessProbe", {"tcpSocket": {"port": "http"}}, "safe"),
    ("status", {"replicas": 1}, "safe"),
]


def manifest(path, value):
    written = workload("Deployment", "web", 1)
    set_field(written, tuple(int(step) if step.isdigit() else step for step in path.split(".")), value)
    return written
