apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      containers:
        - name: bookside
          env:
            - {name: BOOKSIDE_TLS_CERT, value: /tls/tls.crt}
            - {name: BOOKSIDE_TLS_KEY, value: /tls/tls.key}
            - {name: BOOKSIDE_TLS_CA, value: /tls/ca.crt}
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: bookside-tls}
