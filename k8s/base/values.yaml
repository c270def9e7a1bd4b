# firn.yaml is the Helm chart with these values. `cargo xtask test with_helm` writes it anew.
plainNames: true
existingSecret: firn
existingConfigMap: firn
# A store address that holds a password goes in the Secret, and overrides the ConfigMap's.
store:
  secret: { name: firn }
migration:
  hook: false
# For those who still run ingress-nginx. Other controllers ignore them.
ingress:
  annotations:
    api:
      nginx.ingress.kubernetes.io/enable-access-log: "false"
      nginx.ingress.kubernetes.io/proxy-body-size: "0"
      nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
      nginx.ingress.kubernetes.io/proxy-buffering: "off"
      nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
    redirect:
      nginx.ingress.kubernetes.io/enable-access-log: "false"
      nginx.ingress.kubernetes.io/proxy-buffer-size: 32k
      nginx.ingress.kubernetes.io/proxy-busy-buffers-size: 32k
      nginx.ingress.kubernetes.io/proxy-next-upstream: "off"
