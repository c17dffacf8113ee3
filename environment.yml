# Programs and native libraries that mekiki builds and runs against. `./dev` installs them.
name: mekiki
channels:
  - conda-forge
  - nodefaults
dependencies:
  # The embedded stack
  - temporalio-cli=1.7
  - postgresql=18
  - pgvector=0.8
  # Decoders and the model runtimes
  - ffmpeg=9.0
  - libheif=1.23
  - libjpeg-turbo=3.2
  - libjxl=0.12
  - libraw=0.22
  - onnxruntime-cpp=1.24.2=*cpu*
  # FFmpeg brings in the rest of OpenVINO. crates/vision names its library by this version.
  - libopenvino-onnx-frontend=2026.4.0
  # Names and titles in movies and books
  - font-ttf-noto-cjk
  - font-ttf-noto
  - font-ttf-noto-emoji
  - font-ttf-dejavu
  # Building
  - pkg-config
  - clang
  - libclang
  # Its llvm-config leads FFmpeg's bindings to this libclang under a bare `cargo install`.
  - llvmdev
