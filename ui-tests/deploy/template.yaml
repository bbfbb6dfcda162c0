apiVersion: v1
kind: Pod
metadata:
  name: api
spec:
  terminationGracePeriodSeconds: {{ .Values.grace }}
  containers:
    - name: app
      image: app
