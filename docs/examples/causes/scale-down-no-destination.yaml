# podplan apply -f scale-down-no-destination.yaml --node-groups scale-down-no-destination.groups.yaml --for 30m
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app: web}
      containers:
        - name: main
          image: example.test/web:1
          resources:
            requests: {cpu: 100m}
