# Runs the worker on one NVIDIA GPU. The host needs the NVIDIA Container Toolkit.
services:
  worker:
    build:
      args: { DEVICE: cuda }
    environment:
      TAMIZ_DEVICE: cuda # stops if there is no GPU, where `auto` would crawl on the CPU
      TAMIZ_PROCESSES: 4 # one process cannot prepare text as fast as a GPU scores it
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]
