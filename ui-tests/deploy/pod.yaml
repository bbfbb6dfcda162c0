apiVersion: v1
kind: Pod
metadata:
  name: api
spec:
  terminationGracePeriodSeconds: 20
  containers:
    - name: app
      image: app
      lifecycle:
        preStop:
          sleep:
            seconds: 5
