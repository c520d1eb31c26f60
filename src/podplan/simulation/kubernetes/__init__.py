"""Kubernetes' own components, on the clock: admission, the scheduling queue, kubelets and evictions.

Each works against the `ApiServer` of `engine/` and names the other components that it needs. `simulation/api.py`
puts them together.
"""
