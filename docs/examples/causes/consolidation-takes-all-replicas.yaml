# podplan simulate --from consolidation-takes-all-replicas.yaml --complete
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: kubernetes.io/arch, operator: In, values: [amd64]}
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
        - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m6i]}
---
apiVersion: v1
kind: Node
metadata:
  name: node-a
  creationTimestamp: "2026-08-30T09:00:00Z"
  labels:
    karpenter.sh/nodepool: general
    karpenter.sh/capacity-type: on-demand
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: node-a
    node.kubernetes.io/instance-type: m6i.2xlarge
    topology.kubernetes.io/zone: us-east-1a
status:
  allocatable: {cpu: 7910m, memory: 29317Mi, pods: "58"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: default}
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - {name: web, image: example.com/web:1, resources: {requests: {cpu: 500m, memory: 512Mi}}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: web-7d9f
  namespace: default
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - {name: web, image: example.com/web:1, resources: {requests: {cpu: 500m, memory: 512Mi}}}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-7d9f-0
  namespace: default
  labels: {app: web}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d9f, controller: true}]
spec:
  nodeName: node-a
  containers:
    - {name: web, image: example.com/web:1, resources: {requests: {cpu: 500m, memory: 512Mi}}}
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-7d9f-1
  namespace: default
  labels: {app: web}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d9f, controller: true}]
spec:
  nodeName: node-a
  containers:
    - {name: web, image: example.com/web:1, resources: {requests: {cpu: 500m, memory: 512Mi}}}
status: {phase: Running}
