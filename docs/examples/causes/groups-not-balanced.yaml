# podplan apply -f groups-not-balanced.yaml --node-groups groups-not-balanced.groups.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 6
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
