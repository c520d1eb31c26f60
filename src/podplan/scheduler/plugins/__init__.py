"""One file for each of kube-scheduler's plugins, under its upstream name.

Each implements the extension points of `framework.py`, and `config/` puts them into profiles. The upstream files that
they name are below pkg/scheduler/framework/plugins in kubernetes/kubernetes.
"""
