"""The workload controllers of kube-controller-manager, one to a file.

A controller keeps its workload's pods during a run, and it describes that workload to the rest of podplan, which never
asks for a workload's kind. `registry.py` has the table of them. A controller sees a run only as a `ControllerContext`.
"""
