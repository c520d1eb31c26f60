"""Small objects and files that the readers' tests share."""

import json
import stat
import sys

import yaml
from msgspec.structs import replace


def pod(name="web", namespace="shop", image="web:1", **spec):
    metadata = {"name": name, "namespace": namespace, "uid": f"uid-{name}", "labels": {"app": "web"}}
    containers = [{"name": "main", "image": image, "env": [{"name": "GREETING", "value": "grüß"}]}]
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": containers, **spec}}


def node(name="node-a"):
    status = {"allocatable": {"cpu": "2"}, "nodeInfo": {"kubeletVersion": "v1.30.2"}}
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "uid": f"uid-{name}"}, "status": status}


def listing(*items):
    return {"apiVersion": "v1", "items": list(items), "kind": "List", "metadata": {"resourceVersion": ""}}


def without_kind(item):
    return {key: value for key, value in item.items() if key not in ("kind", "apiVersion")}


def typed_list(kind, *items):
    return {"kind": f"{kind}List", "apiVersion": "v1", "metadata": {}, "items": [without_kind(item) for item in items]}


def as_json(value):
    return json.dumps(value, indent=4, ensure_ascii=False) + "\n"


def as_yaml(value):
    text = yaml.dump(json.loads(json.dumps(value)), Dumper=yaml.CSafeDumper, allow_unicode=True)
    return text.replace("resourceVersion: ''", 'resourceVersion: ""')


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def contents(inventory):
    return {obj.ref: replace(obj, source=None) for obj in inventory}


def install_program(folder, name, code):
    path = write(folder / name, f"#!{sys.executable} -IS\nimport json, sys\n{code}")
    path.chmod(path.stat().st_mode | stat.S_IXUSR)
