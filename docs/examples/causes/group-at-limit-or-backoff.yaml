# podplan apply -f group-at-limit-or-backoff.yaml --node-groups group-at-limit-or-backoff.groups.yaml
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
          resources:
            requests: {cpu: 3}
