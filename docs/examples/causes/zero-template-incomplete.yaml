# podplan apply -f zero-template-incomplete.yaml --node-groups zero-template-incomplete.groups.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: job
spec:
  replicas: 1
  selector:
    matchLabels: {app: job}
  template:
    metadata:
      labels: {app: job}
    spec:
      nodeSelector: {pool: batch}
      containers:
        - name: main
          image: example.test/job:1
          resources:
            requests: {cpu: 1}
