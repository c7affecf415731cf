apiVersion: apps/v1
kind: Deployment
metadata:
  name: runtime
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: { app.kubernetes.io/name: agent-computer, app.kubernetes.io/component: runtime }
  template:
    metadata:
      labels: { app.kubernetes.io/name: agent-computer, app.kubernetes.io/component: runtime }
    spec:
      # Above AGENT_COMPUTER_DRAIN_SECONDS.
      terminationGracePeriodSeconds: 340
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Kubernetes unmasks /proc only for a pod in its own user namespace.
      hostUsers: false
      securityContext:
        runAsNonRoot: true
      containers:
        - name: runtime
          image: agent-computer
          args: [node, --max-sessions, "4"]
          envFrom:
            - configMapRef: { name: settings }
            - secretRef: { name: shared }
          ports:
            - { name: http, containerPort: 4021 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: { cpu: "2", memory: 4Gi }
            # Four sessions and a warm computer at --memory-limit-mb (2048), and the node itself.
            limits: { memory: 11Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
            # What the jail needs in order to make its namespaces and mounts.
            procMount: Unmasked
            seccompProfile: { type: Unconfined }
            appArmorProfile: { type: Unconfined }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: data, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: runtime
spec:
  # For finding the nodes to scrape. Nodes reach each other by their pods' addresses.
  clusterIP: None
  selector: { app.kubernetes.io/name: agent-computer, app.kubernetes.io/component: runtime }
  ports:
    - { name: http, port: 4021, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: runtime
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: agent-computer, app.kubernetes.io/component: runtime }
