# Never edit this file: every later podplan must read it.
apiVersion: podplan/v1
kind: InstanceTypes
instanceTypes:
  - name: small
    capacity: {cpu: "2", memory: 7577Mi, ephemeral-storage: 20Gi, pods: "29"}
    overhead: {cpu: 70m, memory: 674Mi, ephemeral-storage: 3Gi}
    labels: {kubernetes.io/arch: amd64, kubernetes.io/os: linux, acme.example/generation: 5, acme.example/fast: true}
    offerings:
      - {zone: north-a, capacityType: on-demand, price: 0.096}
      - {zone: north-b, capacityType: spot, price: 0.035}
  - name: gpu
    capacity: {cpu: 8, memory: 32Gi, pods: 58, nvidia.com/gpu: 1}
    offerings:
      - {zone: north-a, capacityType: reserved, price: 0}
  - name: sold-out
    capacity: {cpu: 500m, memory: 1Gi, pods: 4}
    offerings: []
