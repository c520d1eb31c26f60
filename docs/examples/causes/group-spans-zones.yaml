# podplan apply -f group-spans-zones.yaml --node-groups group-spans-zones.groups.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: db
spec:
  replicas: 1
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      nodeSelector: {topology.kubernetes.io/zone: eu-west-1b}
      containers:
        - name: main
          image: example.test/db:1
          resources:
            requests: {cpu: 1}
