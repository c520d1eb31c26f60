# podplan rollout restart deployment/web --nodes 3x4cpu/16Gi -f quota-blocks-pods.yaml
apiVersion: v1
kind: ResourceQuota
metadata:
  name: team
spec:
  hard: {requests.cpu: 3}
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
