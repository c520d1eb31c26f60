# podplan apply --nodes 3x4cpu/16Gi -f soft-rule-no-room.yaml
apiVersion: v1
kind: Pod
metadata:
  name: batch
spec:
  nodeName: node-3
  containers:
    - name: main
      image: example.test/batch:1
      resources:
        requests: {cpu: 3500m}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: main
          image: example.test/web:1
          resources:
            requests: {cpu: 1}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app: web}
