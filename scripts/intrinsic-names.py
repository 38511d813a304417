#!/usr/bin/env python3
"""Adds the intrinsics of some LLVM versions to backend/ir/src/model/intrinsics.txt.

    scripts/intrinsic-names.py /usr/include/llvm-22/llvm/IR/IntrinsicImpl.inc

Names that the file already has are kept, so that IR for older versions stays readable.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

TABLE = Path(__file__).parent.parent / "backend/ir/src/model/intrinsics.txt"

# LLVM 19's names that later versions read as an overload of a shorter name.
UPGRADED = {"amdgcn.flat.atomic.fadd.v2bf16", "amdgcn.global.atomic.fadd.v2bf16"}


def section(text: str, name: str) -> str:
    return text.split(f"#ifdef GET_INTRINSIC_{name}\n")[1].split("#ifdef GET_")[0]


def intrinsics(text: str) -> Iterator[tuple[str, bool]]:
    """Each generic or amdgcn intrinsic's name, and whether it is overloaded."""
    other_targets = set(re.findall(r'"(\w+)"', section(text, "TARGET_DATA"))) - {"amdgcn"}
    # One bit for each intrinsic, numbered from 1.
    bytes_ = section(text, "OVERLOAD_TABLE").split("{")[1].split("}")[0].split(",")
    overloaded = {8 * i + int(bit) for i, byte in enumerate(bytes_) for bit in re.findall(r"1<<(\d)", byte)}
    for number, name in enumerate(re.findall(r'"llvm\.([^"\\]+)', section(text, "NAME_TABLE")), 1):
        if name.split(".")[0] not in other_targets and name not in UPGRADED:
            yield name, number in overloaded


lines = TABLE.read_text().splitlines()
comments = [line for line in lines if line.startswith("#")]
table = {line.removesuffix(".*"): line.endswith(".*") for line in lines if line not in comments}
for path in sys.argv[1:]:
    table.update(intrinsics(Path(path).read_text()))
rows = [name + ".*" * is_overloaded for name, is_overloaded in sorted(table.items())]
TABLE.write_text("\n".join(comments + rows) + "\n")
