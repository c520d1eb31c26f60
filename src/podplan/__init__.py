"""terraform plan for Kubernetes pod placement.

`load` returns a cluster; `explain`, `simulate` and `check` take it and return typed results. All else is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from podplan.api.checking import check
    from podplan.api.cluster import Cluster
    from podplan.api.explaining import explain
    from podplan.api.loading import load
    from podplan.api.simulating import simulate
    from podplan.objects.errors import InputError
    from podplan.report.model import Check, Explanation, Simulation

__all__ = ["Check", "Cluster", "Explanation", "InputError", "Simulation", "check", "explain", "load", "simulate"]

# Imported on first use, so that `podplan --help` does not wait for NumPy.
_HOMES = {
    "Check": "report.model",
    "Cluster": "api.cluster",
    "Explanation": "report.model",
    "InputError": "objects.errors",
    "Simulation": "report.model",
    "check": "api.checking",
    "explain": "api.explaining",
    "load": "api.loading",
    "simulate": "api.simulating",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'podplan' has no attribute {name!r}")
    return getattr(import_module(f"podplan.{_HOMES[name]}"), name)
