# The chart's values for the two examples beside this file.
store:
  url: scylla://scylla-client:9042/firn
migration:
  replication: 3
  wait: 20m
broker:
  secret: { name: rabbitmq-default-user, key: connection_string }
