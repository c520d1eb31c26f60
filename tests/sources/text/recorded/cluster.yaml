# The objects behind the text files in this folder. Each file holds kubectl's output for them, from a real control
# plane of the release in its name.
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: sandbox
overhead: {podFixed: {cpu: 250m, memory: 120Mi}}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-1
  labels: {kubernetes.io/hostname: gpu-1, topology.kubernetes.io/zone: zone-a, node-role.kubernetes.io/worker: ""}
  annotations: {cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"}
spec:
  providerID: aws:///zone-a/i-0123456789abcdef0
  taints:
    - {key: dedicated, value: gpu, effect: NoSchedule}
    - {key: example.test/spot, effect: PreferNoSchedule}
status:
  capacity: {cpu: "8", memory: 32Gi, pods: "58", ephemeral-storage: 80Gi, nvidia.com/gpu: "2"}
  allocatable: {cpu: 7910m, memory: 31792404Ki, pods: "58", ephemeral-storage: "76224326324", nvidia.com/gpu: "2"}
  conditions:
    - {type: MemoryPressure, status: "False", reason: KubeletHasSufficientMemory, message: has memory, lastHeartbeatTime: "2025-01-15T12:00:00Z", lastTransitionTime: "2025-01-10T08:00:00Z"}
    - {type: Ready, status: "True", reason: KubeletReady, message: is ready, lastHeartbeatTime: "2025-01-15T12:00:00Z", lastTransitionTime: "2025-01-10T08:30:00Z"}
  addresses: [{type: Hostname, address: gpu-1}]
  nodeInfo: {kubeletVersion: v1.21.9-eks-0d102a7, operatingSystem: linux, architecture: amd64, osImage: Example Linux 2}
---
apiVersion: v1
kind: Node
metadata:
  name: old-1
  labels: {kubernetes.io/hostname: old-1, topology.kubernetes.io/zone: zone-b}
spec:
  unschedulable: true
status:
  capacity: {cpu: "2", memory: 4Gi, pods: "110"}
  conditions:
    - {type: Ready, status: "False", reason: KubeletNotReady, lastHeartbeatTime: "2025-01-15T12:00:00Z", lastTransitionTime: "2025-01-15T11:00:00Z"}
  nodeInfo: {kubeletVersion: v1.20.15}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-6b7f9c54d8-k2xvw
  namespace: shop
  labels: {app: web, pod-template-hash: 6b7f9c54d8}
  annotations:
    cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    example.test/note: "Name: decoy\nStatus: Failed"
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-6b7f9c54d8, uid: "1", controller: true}]
spec:
  nodeName: gpu-1
  priorityClassName: high
  nodeSelector: {topology.kubernetes.io/zone: zone-a, kubernetes.io/hostname: gpu-1}
  tolerations:
    - {key: dedicated, value: gpu, effect: NoSchedule}
    - {key: example.test/spot, operator: Exists}
    - {key: empty, operator: Equal, effect: NoSchedule}
    - {operator: Exists, effect: NoExecute, tolerationSeconds: 60}
  topologySpreadConstraints:
    - {maxSkew: 2, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}, matchExpressions: [{key: tier, operator: NotIn, values: [a, b]}]}}
    - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway}
  initContainers:
    - {name: migrate, image: "example.test/migrate:1", resources: {requests: {cpu: "2"}}}
  containers:
    - name: main
      image: example.test/web:1
      command: [sh, -c, "echo\nRequests:\n  cpu: 99\n"]
      env: [{name: cpu, value: "77"}, {name: TEXT, value: "one\nName: decoy\nLimits:"}]
      ports: [{containerPort: 8080, hostPort: 80, name: http}, {containerPort: 53, protocol: UDP}]
      resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {memory: 2Gi, nvidia.com/gpu: "1"}}
    - {name: proxy, image: "example.test/proxy:1", resources: {requests: {cpu: 100m, memory: 64Mi}}}
  volumes:
    - {name: data, persistentVolumeClaim: {claimName: web-data}}
    - {name: scratch, emptyDir: {medium: Memory}}
    - {name: logs, hostPath: {path: /var/log}}
    - {name: disk, awsElasticBlockStore: {volumeID: vol-1, readOnly: true}}
    - {name: settings, configMap: {name: settings}}
    - {name: fresh, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 1Gi}}}}}}
status:
  phase: Running
  startTime: "2025-01-14T09:00:00Z"
  conditions: [{type: Ready, status: "True"}, {type: PodScheduled, status: "True"}]
  initContainerStatuses:
    - {name: migrate, image: x, imageID: x, ready: true, restartCount: 0, state: {terminated: {exitCode: 0}}}
  containerStatuses:
    - {name: main, image: x, imageID: x, ready: true, restartCount: 3, state: {running: {}}, lastState: {terminated: {exitCode: 1, finishedAt: "2025-01-14T10:00:00Z"}}}
    - {name: proxy, image: x, imageID: x, ready: true, restartCount: 0, state: {running: {}}}
---
apiVersion: v1
kind: Pod
metadata: {name: waiting, namespace: shop}
spec:
  tolerations: [{operator: Exists}]
  containers: [{name: main, image: "example.test/app:1", resources: {requests: {cpu: "16"}}}]
status:
  phase: Pending
  nominatedNodeName: gpu-1
  conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]
---
apiVersion: v1
kind: Event
metadata: {name: waiting.1, namespace: shop}
involvedObject: {apiVersion: v1, kind: Pod, name: waiting, namespace: shop}
type: Warning
reason: FailedScheduling
source: {component: default-scheduler}
count: 3
firstTimestamp: "2025-01-15T11:00:00Z"
lastTimestamp: "2025-01-15T12:00:00Z"
message: "0/2 nodes are available: 2 Insufficient cpu."
---
apiVersion: v1
kind: Pod
metadata: {name: sandboxed, namespace: shop}
spec:
  nodeName: gpu-1
  runtimeClassName: sandbox
  containers: [{name: main, image: "example.test/app:1", resources: {requests: {cpu: 100m, memory: 100Mi}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata: {name: done, namespace: shop}
spec:
  nodeName: gpu-1
  containers: [{name: main, image: "example.test/app:1", resources: {requests: {cpu: "1"}}}]
status: {phase: Succeeded}
---
apiVersion: v1
kind: Pod
metadata: {name: leaving, namespace: default}
spec:
  nodeName: old-1
  containers: [{name: main, image: "example.test/app:1", resources: {requests: {cpu: 300m}}}]
status: {phase: Running}
---
# Only in 1.34.
apiVersion: v1
kind: Pod
metadata: {name: modern, namespace: shop}
spec:
  nodeName: old-1
  resources: {requests: {cpu: "1", memory: 1Gi}}
  initContainers: [{name: mesh, image: "example.test/mesh:1", restartPolicy: Always, resources: {requests: {cpu: 100m}}}]
  containers: [{name: main, image: "example.test/app:1", resources: {requests: {cpu: 200m}}}]
  volumes: [{name: model, emptyDir: {}}]
status: {phase: Running}
---
# Only in 1.34.
apiVersion: v1
kind: Pod
metadata: {name: meshed, namespace: shop}
spec:
  nodeName: old-1
  initContainers: [{name: mesh, image: "example.test/mesh:1", restartPolicy: Always, resources: {requests: {cpu: 100m}}}]
  containers: [{name: main, image: "example.test/app:1", resources: {requests: {cpu: 200m}}}]
status: {phase: Running}
---
# Only in 1.34.
apiVersion: v1
kind: Pod
metadata: {name: gated, namespace: shop}
spec:
  schedulingGates: [{name: example.test/quota}]
  containers: [{name: main, image: "example.test/app:1"}]
