#!/bin/sh
# SeaweedFS's health check: S3 answers, and the bucket exists. Creates the bucket if it does not.
# Nothing outside that container reaches the filer, so this cannot be a service of its own.
set -eu

answers() { wget -q -O /dev/null "http://127.0.0.1:$1"; }
has_bucket() { answers "8888/buckets/$1/?limit=1"; }

answers 8333/healthz
has_bucket "$1" || {
  echo "s3.bucket.create -name $1" | weed shell -master=127.0.0.1:9333
  has_bucket "$1"
}
