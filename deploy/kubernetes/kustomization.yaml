# Postgres, Redis, the bucket, the Secrets and the Ingress are yours. See docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: agent-computer
resources:
  - api.yaml
  - runtime.yaml
  - network-policy.yaml
images:
  - name: agent-computer
    newName: registry.example.com/agent-computer
    newTag: 0.1.0
configMapGenerator:
  - name: settings
    literals:
      - AGENT_COMPUTER_PUBLIC_URL=https://agents.example.com
      - AGENT_COMPUTER_STORE=s3://your-bucket
      - AWS_REGION=us-east-1
      - AGENT_COMPUTER_PRICE=0
      - AGENT_COMPUTER_TRUST_PROXY=1
      - AGENT_COMPUTER_DRAIN_SECONDS=300
