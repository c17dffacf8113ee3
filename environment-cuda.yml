# What a GPU worker runs against on a machine with an NVIDIA driver for CUDA 12: see docs/performance.md.
name: mekiki-cuda
channels:
  - conda-forge
  - nodefaults
dependencies:
  # This build has kernels for compute capability 7.0 and later. Another may have others: see docs/models.md.
  - onnxruntime-cpp=1.26.0=*cuda129*
  - cuda-version=12.9
  # Its CUDA provider links against these, and its package does not ask for them.
  - cuda-cudart
  - cudnn=9.10.2
  - libcublas
  - libcufft
