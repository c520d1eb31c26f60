# podplan drain node-1 --nodes 2x4cpu/16Gi -f webhook-in-the-path.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: guard
spec:
  replicas: 1
  selector:
    matchLabels: {app: guard}
  template:
    metadata:
      labels: {app: guard}
    spec:
      containers:
        - name: main
          image: example.test/guard:1
---
apiVersion: v1
kind: Service
metadata:
  name: guard
spec:
  selector: {app: guard}
  ports: [{port: 443}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: guard
webhooks:
  - name: guard.example.test
    failurePolicy: Fail
    sideEffects: None
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: default, name: guard}
    rules:
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}
