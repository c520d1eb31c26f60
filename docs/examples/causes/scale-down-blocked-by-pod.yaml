# podplan apply -f scale-down-blocked-by-pod.yaml --node-groups scale-down-blocked-by-pod.groups.yaml --for 30m
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cache
spec:
  replicas: 2
  selector:
    matchLabels: {app: cache}
  template:
    metadata:
      labels: {app: cache}
    spec:
      volumes: [{name: scratch, emptyDir: {}}]
      containers:
        - name: main
          image: example.test/cache:1
          resources:
            requests: {cpu: 100m}
