# podplan apply --nodes 2x4cpu/16Gi,pods=4 -f node-slots-exhausted.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 9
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
            requests: {cpu: 100m}
