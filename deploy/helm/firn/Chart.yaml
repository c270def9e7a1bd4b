apiVersion: v2
name: firn
description: Firn's three services, for a ScyllaDB and a RabbitMQ that you run yourself
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.28.0-0"
