# podplan apply --nodes 2x4cpu/16Gi -f selector-matches-nothing.yaml
apiVersion: v1
kind: Pod
metadata:
  name: batch
spec:
  nodeName: node-2
  containers:
    - name: main
      image: example.test/batch:1
      resources:
        requests: {cpu: 2, memory: 8Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 4
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: main
          image: example.test/web:1
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {name: web}
