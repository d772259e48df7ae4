# From the repository's root:
#   docker build -f deploy/Dockerfile -t tamiz .
#   docker build -f deploy/Dockerfile -t tamiz-cuda --build-arg DEVICE=cuda .
ARG DEVICE=cpu

FROM python:3.11-slim-bookworm AS base
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/tamiz/bin:$PATH
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /tmp tamiz \
    && python -m venv /opt/tamiz
COPY constraints.txt /opt/tamiz/

# torch has a layer of its own, which a change to the code does not rebuild.
FROM base AS cpu
RUN pip install --constraint /opt/tamiz/constraints.txt --no-deps \
    --index-url https://download.pytorch.org/whl/cpu torch

# PyPI's torch brings CUDA's libraries with it, so the host needs only the driver.
FROM base AS cuda
RUN pip install --constraint /opt/tamiz/constraints.txt torch

FROM ${DEVICE}
RUN --mount=type=bind,target=/source \
    pip install --constraint /opt/tamiz/constraints.txt "/source[registry]"
# A container's loopback is out of reach; whoever runs it chooses what to publish.
ENV TAMIZ_METRICS_HOST=0.0.0.0 TAMIZ_METRICS_PORT=9464 TAMIZ_WEB_HOST=0.0.0.0 PYTHONUNBUFFERED=1
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /tmp
EXPOSE 8080 9464
ENTRYPOINT ["tamiz"]
CMD ["worker"]
