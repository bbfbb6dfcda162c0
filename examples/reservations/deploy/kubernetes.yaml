apiVersion: apps/v1
kind: Deployment
metadata:
  name: reservations
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app: reservations
  template:
    metadata:
      labels:
        app: reservations
    spec:
      # `main` takes its `grace` from here. Its pause does the work of a preStop sleep.
      terminationGracePeriodSeconds: 30
      # The instances share one SQLite file, so they must share a node.
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  app: reservations
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
      containers:
        - name: reservations
          image: reservations:0.1.0
          ports:
            - name: http
              containerPort: 8080
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 1
          volumeMounts:
            - name: data
              mountPath: /data
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: reservations
---
apiVersion: v1
kind: Service
metadata:
  name: reservations
spec:
  selector:
    app: reservations
  ports:
    - port: 80
      targetPort: http
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: reservations
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
