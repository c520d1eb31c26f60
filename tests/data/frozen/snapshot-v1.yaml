apiVersion: podplan/v1
kind: Snapshot
kubernetesVersion: "1.31.2"
takenAt: "2025-03-01T12:00:00Z"
listed: [Node, Pod, Deployment, ReplicaSet, DaemonSet, Service, PriorityClass, LimitRange]
refused: {ResourceQuota: forbidden}
assumptions: [{summary: Every node runs Linux., option: null}]
unknowns: [{summary: Some pods may be missing., subjects: [], remedy: null}]
options:
  schedulerConfig:
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    profiles: [{pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]}]
  autoscaler:
    args: ["--expander=least-waste"]
    version: "1.31.5"
    groups:
    - name: general
      provider: aws
      minSize: 1
      maxSize: 3
      desiredSize: 1
      zones: [east]
      size: {cpu: 2000, memory: 4294967296}
      told: {labels: {pool: general}}
      real: {labels: {pool: general}}
      members: {instanceIds: [a]}
      address: {format: asg, scalingGroup: general}
  late: [{kind: label, key: pool, delay: 5.0}]
  nodeStartup: 30s
manifests:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, namespace: shop}
  spec:
    replicas: 2
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec: {containers: [{name: web, image: "web:1", resources: {requests: {cpu: 1500m}}}]}
items:
- apiVersion: v1
  kind: Node
  metadata: {name: a, labels: {kubernetes.io/hostname: a, pool: general}}
  status: {allocatable: {cpu: "2", memory: 4Gi, pods: "110"}}
end: true
