apiVersion: v1
kind: Pod
metadata:
  name: api
spec:
  terminationGracePeriodSeconds: 60
  containers:
    - name: app
      image: app
      lifecycle:
        preStop:
          exec:
            command: [deregister]
