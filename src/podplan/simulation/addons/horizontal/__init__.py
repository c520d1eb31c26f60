"""The HorizontalPodAutoscaler controller, and KEDA, which drives one.

`scaler.py` says what scales a workload, and `loop.py` holds each workload within its scaler's range. podplan has no
metrics, so `steps.py` lets a rehearsal suppose a load, which `pace.py` follows at the HPA's speed.
Upstream: pkg/controller/podautoscaler/horizontal.go; kedacore/keda, pkg/scaling/executor.
"""
