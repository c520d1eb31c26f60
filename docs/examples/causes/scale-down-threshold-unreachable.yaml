# podplan apply -f scale-down-threshold-unreachable.yaml --node-groups scale-down-threshold-unreachable.groups.yaml --for 30m
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
spec:
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
    spec:
      containers:
        - name: main
          image: example.test/agent:1
          resources:
            requests: {cpu: 2100m}
