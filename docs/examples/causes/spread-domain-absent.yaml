# podplan simulate --from spread-domain-absent.yaml --complete
apiVersion: v1
kind: Node
metadata: {name: first, creationTimestamp: "2025-01-01T10:00:00Z", labels: {kubernetes.io/hostname: first}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: second, creationTimestamp: "2025-01-01T10:15:00Z", labels: {kubernetes.io/hostname: second}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Pod
metadata:
  name: dns-a
  creationTimestamp: "2025-01-01T10:01:00Z"
  labels: {app: dns}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: dns, uid: dns, controller: true}]
spec:
  nodeName: first
  containers: [{name: main, image: "example.test/dns:1"}]
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: dns-b
  creationTimestamp: "2025-01-01T10:01:00Z"
  labels: {app: dns}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: dns, uid: dns, controller: true}]
spec:
  nodeName: first
  containers: [{name: main, image: "example.test/dns:1"}]
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
