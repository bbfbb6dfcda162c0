apiVersion: v1
kind: Pod
metadata:
  name: api
spec:
  terminationGracePeriodSeconds: 20
  containers:
    - name: app
      image: app
---
apiVersion: v1
kind: Pod
metadata:
  name: mailer
spec:
  terminationGracePeriodSeconds: 60
  containers:
    - name: app
      image: app
