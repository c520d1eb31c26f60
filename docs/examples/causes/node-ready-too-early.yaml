# podplan apply -f node-ready-too-early.yaml --node-groups node-ready-too-early.groups.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      nodeSelector: {cache: warm}
      containers:
        - name: main
          image: example.test/web:1
          resources:
            requests: {cpu: 1}
