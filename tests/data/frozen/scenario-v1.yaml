# A scenario as users store it. It must keep working, so never edit it.
apiVersion: podplan/v1
kind: Scenario
description: Every verb once
for: 2h
steps:
  - apply:
      namespace: shop
      objects:
        - apiVersion: apps/v1
          kind: Deployment
          metadata: {name: web}
          spec:
            replicas: 3
            selector: {matchLabels: {app: web}}
            template:
              metadata: {labels: {app: web}}
              spec:
                containers:
                  - {name: web, image: "web:1", resources: {requests: {cpu: 500m}}}
  - at: 1m
    scale: {workload: deployment/web, namespace: shop, replicas: 4}
  - at: 120
    restart: {workload: deployment/web}
  - add-nodes: {spec: 1x4cpu/16Gi}
  - label: {nodes: [node-1], labels: {tier: old, gone: null}}
  - taint: {selector: tier=old, taint: "aging=true:PreferNoSchedule"}
  - cordon: {nodes: [node-2]}
  - uncordon: {nodes: [node-2]}
  - drain:
      nodes: [node-1]
      ignoreDaemonsets: true
      deleteEmptydirData: true
      force: false
      disableEviction: false
      podSelector: app=web
      gracePeriod: 10
      timeout: 5m
      skipWaitForDeleteTimeout: 60
  - delete: {object: node/node-1}
  - fail: {nodes: [node-2], deleted: false}
  - recover: {nodes: [node-2]}
  - upgrade: {nodes: [node-3], maxSurge: 1, maxUnavailable: 0}
expect:
  - minReady: {workload: deployment/web, count: 1}
  - apart: {workload: deployment/web, by: kubernetes.io/hostname, atMost: 3}
  - maxPending: {count: 0}
