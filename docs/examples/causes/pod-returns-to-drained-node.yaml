# podplan drain node-1 --nodes 2x4cpu/16Gi -f pod-returns-to-drained-node.yaml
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
      tolerations:
        - operator: Exists
      containers:
        - name: main
          image: example.test/web:1
          resources:
            requests: {cpu: 3}
