apiVersion: podplan/v1
kind: Scenario
description: Lose a zone for ten minutes
steps:
  - apply: {files: [web.yaml]}
  - at: 1m
    fail: {zone: zone-a}
  - at: 11m
    recover: {zone: zone-a}
expect:
  - minReady: {workload: deployment/web, count: 2}
  - apart: {workload: deployment/web}
  - maxPending: {count: 0}
