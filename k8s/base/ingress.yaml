# The annotations are for ingress-nginx. docs/kubernetes.md says what they ask of any other controller.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: api
  annotations:
    nginx.ingress.kubernetes.io/enable-access-log: "false"
    nginx.ingress.kubernetes.io/proxy-body-size: "0"
    nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
spec:
  tls:
    - { hosts: [go.example.com], secretName: firn-tls }
  rules:
    - host: go.example.com
      http:
        paths:
          - path: /api/v1/stats
            pathType: Prefix
            backend: { service: { name: analytics, port: { name: http } } }
          - path: /api
            pathType: Prefix
            backend: { service: { name: id-gen, port: { name: http } } }
          - path: /app
            pathType: Prefix
            backend: { service: { name: id-gen, port: { name: http } } }
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: redirect
  annotations:
    nginx.ingress.kubernetes.io/enable-access-log: "false"
    nginx.ingress.kubernetes.io/proxy-buffer-size: 32k
    nginx.ingress.kubernetes.io/proxy-busy-buffers-size: 32k
    # A replica that got the request may have counted it.
    nginx.ingress.kubernetes.io/proxy-next-upstream: "off"
spec:
  tls:
    - { hosts: [go.example.com], secretName: firn-tls }
  rules:
    - host: go.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: { service: { name: redirect, port: { name: http } } }
