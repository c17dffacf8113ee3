# One image for `mekiki api`, `mekiki worker` and `mekiki migrate`. `--target cuda` adds CUDA to it.

FROM mambaorg/micromamba:2.3.3 AS micromamba

FROM rust:1.95.0-trixie AS tools
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
COPY --from=micromamba /bin/micromamba /usr/local/bin/

# A prefix of its own, so that both images share every other layer.
FROM tools AS cuda-libraries
COPY environment-cuda.yml /tmp/
# There is no driver to detect during a build.
RUN CONDA_OVERRIDE_CUDA=12 micromamba create --yes --prefix /opt/mekiki-cuda --file /tmp/environment-cuda.yml

# The libraries and fonts that mekiki loads, at environment.yml's versions. Their prefix is the binary's rpath.
FROM tools AS libraries
COPY environment.yml /tmp/
RUN sed -nE 's/^ *- ((ffmpeg|libheif|libjpeg-turbo|libjxl|libraw|libopenvino|onnxruntime-cpp|font-ttf)\b.*)/\1/p' /tmp/environment.yml \
    | xargs micromamba create --yes --prefix /opt/mekiki --override-channels --channel conda-forge ca-certificates

# Frozen, so that the binary links against the very builds that it will run with.
FROM libraries AS build
RUN sed -nE 's/^ *- ((pkg-config|clang|libclang)\b.*)/\1/p' /tmp/environment.yml \
    | xargs micromamba install --yes --prefix /opt/mekiki --override-channels --channel conda-forge --freeze-installed
ENV PATH=/opt/mekiki/bin:$PATH \
    PKG_CONFIG_PATH=/opt/mekiki/lib/pkgconfig \
    LIBCLANG_PATH=/opt/mekiki/lib
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry,sharing=locked \
    --mount=type=cache,target=/src/target,sharing=locked \
    cargo build --release --locked --package mekiki \
    && install --strip target/release/mekiki /usr/local/bin/

FROM debian:13.1-slim AS runtime
# A new volume takes its owner from the folder that it covers.
RUN groupadd --gid 10001 mekiki \
    && useradd --uid 10001 --gid mekiki --create-home --shell /usr/sbin/nologin mekiki \
    && install --directory --owner mekiki --group mekiki /var/cache/mekiki
COPY --from=libraries /opt/mekiki /opt/mekiki
COPY --from=build /usr/local/bin/mekiki /usr/local/bin/
COPY --chmod=644 LICENSE NOTICE /opt/mekiki/
ENV PATH=$PATH:/opt/mekiki/bin \
    SSL_CERT_FILE=/opt/mekiki/ssl/cacert.pem \
    MEKIKI_CACHE_DIR=/var/cache/mekiki \
    MEKIKI_LISTEN=0.0.0.0:7680
USER 10001:10001
WORKDIR /home/mekiki
# Fails the build if a linked library is missing.
RUN mekiki --help >/dev/null
EXPOSE 7680
ENTRYPOINT ["mekiki"]
CMD ["--help"]

FROM runtime AS cuda
COPY --from=cuda-libraries /opt/mekiki-cuda /opt/mekiki-cuda
# Asked for by name, so that a container without a GPU fails instead of crawling.
ENV MEKIKI_DEVICE=cuda \
    ORT_DYLIB_PATH=/opt/mekiki-cuda/lib/libonnxruntime.so \
    CUDA_CACHE_PATH=/var/cache/mekiki/cuda

# Last, so that it is the default.
FROM runtime AS cpu
