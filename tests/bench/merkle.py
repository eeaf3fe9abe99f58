#!/usr/bin/env python3
"""Times whole calls of the Merkle library on a random column-major matrix, by pairs of rows."""

import argparse
import ctypes
import random
import statistics
import sys
import time
from ctypes import byref, c_uint32, c_uint64, c_void_p
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from harness import BIN

HOST_MEMORY, GPU_MEMORY = 0, 1
CPU, GPU = 1, 2


def struct(size, **fields):
    """The first fields of one of the header's structs, and zeros for the rest."""
    return ctypes.create_string_buffer(b"".join(map(bytes, fields.values())), size)


class Gpu:
    """gpu0, through the driver alone."""

    def __init__(self):
        self.driver, context = ctypes.CDLL("libcuda.so.1"), c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", byref(context), 0)
        self.call("cuCtxSetCurrent", context)

    def call(self, name, *arguments):
        if code := getattr(self.driver, name)(*arguments):
            sys.exit(f"{name} failed with CUDA error {code}")

    def allocate(self, size):
        address = c_void_p()
        self.call("cuMemAlloc_v2", byref(address), c_uint64(size))
        return address


def random_bytes(size):
    """A block of an odd length repeats, so that no two leaves are alike."""
    block = random.Random(1).randbytes(8 * 4_000_037)
    data = bytearray(block) * (size // len(block) + 1)
    return (ctypes.c_char * size).from_buffer(data)


def measure(label, runs, function, matrix, *tree, device):
    root, error = ctypes.create_string_buffer(32), ctypes.create_string_buffer(256)
    options, times = struct(96, device=c_uint32(device)), []
    for _ in range(1 + runs):
        began = time.perf_counter()
        if function(matrix, *tree, root, options, error):
            sys.exit(error.value.decode())
        times.append(1000 * (time.perf_counter() - began))
    first, *times = times
    print(
        f"{label:30} median {statistics.median(times):9.2f} ms, from {min(times):.2f} to "
        f"{max(times):.2f}, after a first call of {first:.2f}"
    )
    return root.raw.hex()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log-rows", type=int, default=22)
    parser.add_argument("--columns", type=int, default=64)
    parser.add_argument("--runs", type=int, default=9, help="on the GPU; the CPU has one")
    parser.add_argument("--devices", choices=["gpu", "cpu", "both"], default="gpu")
    options = parser.parse_args()
    library = ctypes.CDLL(BIN.parent / "lib/libadit-merkle.so")
    rows, words = 2**options.log_rows, 2**options.log_rows * options.columns
    data = random_bytes(8 * words)

    def matrix(address, memory):
        return struct(
            128, words=address, word_count=c_uint64(words), rows=c_uint64(rows),
            columns=c_uint64(options.columns), stride_and_range=bytes(24), memory=c_uint32(memory),
        )  # fmt: skip

    on_host, roots = matrix(c_void_p(ctypes.addressof(data)), HOST_MEMORY), set()
    print(f"2^{options.log_rows} rows of {options.columns} columns")
    if options.devices != "cpu":
        gpu = Gpu()
        address, nodes = gpu.allocate(8 * words), gpu.allocate(32 * rows)
        gpu.call("cuMemcpyHtoD_v2", address, data, c_uint64(8 * words))
        on_gpu = matrix(address, GPU_MEMORY)
        tree = struct(32, nodes=nodes, node_count=c_uint64(rows), memory=c_uint32(GPU_MEMORY))
        for label, *call in [
            ("tree, all in GPU memory", library.adit_merkle_build, on_gpu, tree),
            ("root, from GPU memory", library.adit_merkle_root, on_gpu),
            ("root, from host memory", library.adit_merkle_root, on_host),
        ]:
            roots.add(measure(label, options.runs, *call, device=GPU))
    if options.devices != "gpu":
        roots.add(measure("root, on the CPU", 1, library.adit_merkle_root, on_host, device=CPU))
    print("root", *roots)
    sys.exit("the roots differ" if len(roots) > 1 else 0)


if __name__ == "__main__":
    main()
