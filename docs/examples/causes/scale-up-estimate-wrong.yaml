# podplan apply -f scale-up-estimate-wrong.yaml --node-groups scale-up-estimate-wrong.groups.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: big
spec:
  replicas: 1
  selector:
    matchLabels: {app: big}
  template:
    metadata:
      labels: {app: big}
    spec:
      containers:
        - name: main
          image: example.test/big:1
          resources:
            requests: {memory: 15Gi}
