# A small cluster for the manual's examples: what `kubectl get ... -A -o yaml` prints, cut down to what matters.
apiVersion: v1
kind: List
items:
  - kind: Node
    apiVersion: v1
    metadata:
      name: node-a
      labels: {kubernetes.io/hostname: node-a, topology.kubernetes.io/zone: zone-a, pool: general}
    status: &two-cpus
      allocatable: {cpu: 1930m, memory: 7Gi, pods: 29}
      nodeInfo: {kubeletVersion: v1.34.3}
  - kind: Node
    apiVersion: v1
    metadata:
      name: node-b
      labels: {kubernetes.io/hostname: node-b, topology.kubernetes.io/zone: zone-b, pool: general}
    status: *two-cpus
  - kind: Node
    apiVersion: v1
    metadata:
      name: node-c
      labels: {kubernetes.io/hostname: node-c, topology.kubernetes.io/zone: zone-c, pool: general}
    status: *two-cpus
  - kind: Node
    apiVersion: v1
    metadata:
      name: node-gpu
      labels: {kubernetes.io/hostname: node-gpu, topology.kubernetes.io/zone: zone-a, pool: gpu}
    spec:
      taints: [{key: dedicated, value: gpu, effect: NoSchedule}]
    status:
      allocatable: {cpu: 7910m, memory: 30Gi, pods: 58}

  - kind: StatefulSet
    apiVersion: apps/v1
    metadata: {name: ledger, namespace: shop}
    spec:
      replicas: 3
      selector: {matchLabels: {app: ledger}}
      template:
        metadata: {labels: {app: ledger}}
        spec: &ledger
          containers:
            - {name: ledger, image: "ledger:4", resources: {requests: {cpu: 800m, memory: 2Gi}}}
  - kind: Pod
    apiVersion: v1
    metadata:
      <<: &of-ledger
        namespace: shop
        labels: {app: ledger}
        ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: ledger, uid: "1", controller: true}]
      name: ledger-0
    spec: {<<: *ledger, nodeName: node-a}
  - {kind: Pod, apiVersion: v1, metadata: {<<: *of-ledger, name: ledger-1}, spec: {<<: *ledger, nodeName: node-b}}
  - {kind: Pod, apiVersion: v1, metadata: {<<: *of-ledger, name: ledger-2}, spec: {<<: *ledger, nodeName: node-c}}
  - kind: PodDisruptionBudget
    apiVersion: policy/v1
    metadata: {name: ledger, namespace: shop}
    spec:
      minAvailable: 3
      selector: {matchLabels: {app: ledger}}

  - kind: Pod
    apiVersion: v1
    metadata: {name: report, namespace: shop}
    spec:
      containers:
        - {name: report, image: "report:1", resources: {requests: {cpu: 1500m, memory: 1Gi}}}
