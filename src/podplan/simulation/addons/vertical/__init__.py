"""The Vertical Pod Autoscaler's admission controller, which sets the requests of each new pod.

Upstream: kubernetes/autoscaler, vertical-pod-autoscaler/pkg/admission-controller and pkg/utils/vpa.
"""
