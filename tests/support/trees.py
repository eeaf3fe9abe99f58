"""The known trees of data/merkle.json, as files and flags for `adit-worker commit`."""

import json
import struct

from harness import ROOT, run

KNOWN = json.loads((ROOT / "tests/data/merkle.json").read_text())["trees"]
FLAGS = {
    "rpx_leaves_base_batched": "--leaf row --columns {cols} --stride {stride}",
    "rpx_leaves_base_row_pair_batched": "--columns {cols} --stride {stride}",
    "rpx_leaves_ext3_batched": "--ext3 --leaf row --columns {cols} --stride {stride}",
    "rpx_comp_poly_leaves_ext3": "--ext3 --columns {cols} --stride {stride}",
    "rpx_fri_leaves_ext3": "--layout fri --columns 1",
    "rpx_leaves_base_row_major_row_pair": "--layout row-major --columns {m}",
    "rpx_leaves_base_row_major_row_pair_range": "--layout row-major --columns {m} "
    "--column-range {col_start}:{col_end}",
}


def write_words(path, words):
    path.write_bytes(struct.pack(f"<{len(words)}Q", *words))
    return path


def commit(path, flags, device="cpu", status=0):
    return run("adit-worker", "commit", path, *flags.split(), "--devices", device, status=status)


def commit_known(known, folder, device):
    path = write_words(folder / "matrix", [int(word, 16) for word in known["data"]])
    rows = known["args"].get("rows") or 2 * known["args"]["leaves"]
    return commit(path, f"--rows {rows} " + FLAGS[known["kernel"]].format(**known["args"]), device)
