#!/bin/sh
# Creates the namespace unless it exists. Temporal's port opens some time before it can answer.
set -eu

for _ in $(seq 60); do
  temporal operator namespace describe --namespace default >/dev/null 2>&1 && exit
  temporal operator namespace create --namespace default --retention 72h || true
  sleep 2
done
echo "the namespace could not be created" >&2
exit 1
