# What a GPU worker runs against on a machine with an NVIDIA driver for CUDA 12: see docs/performance.md.
name: mekiki-cuda
channels:
  - conda-forge
  - nodefaults
dependencies:
  - onnxruntime-cpp>=1.24=*cuda*
  - cuda-version=12
  # Its CUDA provider links against these, and its package does not ask for them.
  - cuda-cudart
  - cudnn=9
  - libcublas
  - libcufft
