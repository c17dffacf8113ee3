# What tests and checks need besides environment.yml. `./dev test` and `./dev tool` install it.
name: mekiki-test
channels:
  - conda-forge
  - nodefaults
dependencies:
  - garage=2.2
  - curl
  - python=3.13
  - docker-compose
  - kustomize
  - poppler
  - shellcheck
  - cargo-deny
  # Only for the test that moves release 0.1.0's objects to Garage
  - seaweedfs=4.18
  - rclone=1.73
