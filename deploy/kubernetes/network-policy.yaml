# Only other nodes may reach a runtime node.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: runtime
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: agent-computer, app.kubernetes.io/component: runtime }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: agent-computer }
      ports:
        - { protocol: TCP, port: 4021 }
