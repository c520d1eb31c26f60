# podplan apply -f consolidation-churn.yaml --late label:example.com/scanned=true@30s --for 30m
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
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: default}
spec:
  replicas: 1
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - {name: web, image: example.com/web:1, resources: {requests: {cpu: 1500m, memory: 512Mi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: scanner, namespace: default}
spec:
  selector:
    matchLabels: {app: scanner}
  template:
    metadata:
      labels: {app: scanner}
    spec:
      priorityClassName: system-node-critical
      nodeSelector: {example.com/scanned: "true"}
      containers:
        - {name: scanner, image: example.com/scanner:1, resources: {requests: {cpu: 600m, memory: 512Mi}}}
