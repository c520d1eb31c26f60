# podplan drain node-a --force --from service-loses-endpoints.yaml --complete
apiVersion: v1
kind: Node
metadata:
  name: node-a
status:
  allocatable: {cpu: 4, memory: 16Gi, pods: 110}
---
apiVersion: v1
kind: Service
metadata:
  name: cache
spec:
  selector: {app: cache}
  ports:
    - port: 6379
---
apiVersion: v1
kind: Pod
metadata:
  name: cache
  labels: {app: cache}
spec:
  nodeName: node-a
  containers:
    - name: main
      image: example.test/cache:1
