#!/usr/bin/env python3
"""Adds the intrinsics of an LLVM version to backend/ir/src/model/intrinsics.txt.

    llvm-tblgen --dump-json -I include include/llvm/IR/Intrinsics.td | scripts/intrinsic-names.py

Names that the file already has are kept, so that IR for older versions stays readable.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

TABLE = Path(__file__).parent.parent / "backend/ir/src/model/intrinsics.txt"

# LLVM 19's names that later versions read as an overload of a shorter name.
UPGRADED = {"amdgcn.flat.atomic.fadd.v2bf16", "amdgcn.global.atomic.fadd.v2bf16"}


def is_overloaded(record: dict[str, Any]) -> bool:
    return bool(record["isAny"]) or "LLVMVectorOfAnyPointersToElt" in record["!superclasses"]


def rows(records: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each generic or amdgcn intrinsic's name, and the pattern of its suffix."""
    for key in records["!instanceof"]["Intrinsic"]:
        record = records[key]
        name = record["LLVMName"].removeprefix("llvm.") or key.removeprefix("int_").replace("_", ".")
        if record["TargetPrefix"] in ("", "amdgcn") and name not in UPGRADED:
            types = [records[entry["def"]] for entry in record["RetTypes"] + record["ParamTypes"]]
            yield name, "".join(f".{{{position}}}" for position, ty in enumerate(types) if is_overloaded(ty))


lines = TABLE.read_text().splitlines()
comments = [line for line in lines if line.startswith("#")]
table = {re.sub(r"\.[*{].*", "", line): line for line in lines if line not in comments}
table.update((name, name + suffix) for name, suffix in rows(json.load(sys.stdin)))
TABLE.write_text("\n".join(comments + [row for _, row in sorted(table.items())]) + "\n")
