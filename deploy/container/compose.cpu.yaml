# For a host with no GPU: docker compose -f compose.yaml -f compose.cpu.yaml up
services:
  worker:
    build:
      args: { KERNELS: cpu }
    entrypoint: !reset null
    deploy: !reset null
