apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ledger, namespace: default, uid: ledger}
spec:
  replicas: 3
  serviceName: ledger
  selector:
    matchLabels: {app: ledger}
  template:
    metadata:
      labels: {app: ledger}
    spec:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app: ledger}
      containers:
        - name: main
          image: example.test/ledger:1
          resources:
            requests: {cpu: "1", memory: 2Gi}
---
apiVersion: v1
kind: Pod
metadata:
  name: ledger-0
  namespace: default
  labels: {app: ledger, controller-revision-hash: ledger-db6cb6d99, statefulset.kubernetes.io/pod-name: ledger-0}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: ledger, uid: ledger, controller: true}]
spec:
  nodeName: node-c
  affinity:
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          podAffinityTerm:
            topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels: {app: ledger}
  containers:
    - name: main
      image: example.test/ledger:1
      resources:
        requests: {cpu: "1", memory: 2Gi}
status:
  phase: Running
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Pod
metadata:
  name: ledger-1
  namespace: default
  labels: {app: ledger, controller-revision-hash: ledger-db6cb6d99, statefulset.kubernetes.io/pod-name: ledger-1}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: ledger, uid: ledger, controller: true}]
spec:
  nodeName: node-b
  affinity:
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          podAffinityTerm:
            topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels: {app: ledger}
  containers:
    - name: main
      image: example.test/ledger:1
      resources:
        requests: {cpu: "1", memory: 2Gi}
status:
  phase: Running
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Pod
metadata:
  name: ledger-2
  namespace: default
  labels: {app: ledger, controller-revision-hash: ledger-db6cb6d99, statefulset.kubernetes.io/pod-name: ledger-2}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: ledger, uid: ledger, controller: true}]
spec:
  nodeName: node-a
  affinity:
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          podAffinityTerm:
            topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels: {app: ledger}
  containers:
    - name: main
      image: example.test/ledger:1
      resources:
        requests: {cpu: "1", memory: 2Gi}
status:
  phase: Running
  conditions: [{type: Ready, status: "True"}]
---
# It leaves just enough room on node-d for one more replica.
apiVersion: v1
kind: Pod
metadata: {name: reports, namespace: default}
spec:
  nodeName: node-d
  containers:
    - name: main
      image: example.test/app:1
      resources:
        requests: {cpu: 6500m, memory: 5600Mi}
status:
  phase: Running
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels:
    kubernetes.io/hostname: node-a
    kubernetes.io/os: linux
status:
  allocatable: {cpu: "8", memory: 7880Mi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
  images:
    - names: ["example.test/ledger:1"]
      sizeBytes: 1200000000
---
apiVersion: v1
kind: Node
metadata:
  name: node-b
  labels:
    kubernetes.io/hostname: node-b
    kubernetes.io/os: linux
status:
  allocatable: {cpu: "8", memory: 7880Mi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
  images:
    - names: ["example.test/ledger:1"]
      sizeBytes: 1200000000
---
apiVersion: v1
kind: Node
metadata:
  name: node-c
  labels:
    kubernetes.io/hostname: node-c
    kubernetes.io/os: linux
status:
  allocatable: {cpu: "8", memory: 7880Mi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
  images:
    - names: ["example.test/ledger:1"]
      sizeBytes: 1200000000
---
# The only node without a replica is busy, and lacks the image.
apiVersion: v1
kind: Node
metadata:
  name: node-d
  labels:
    kubernetes.io/hostname: node-d
    kubernetes.io/os: linux
status:
  allocatable: {cpu: "8", memory: 7880Mi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
