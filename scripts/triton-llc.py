#!/usr/bin/env python3
"""Compiles LLVM IR with the LLVM inside Triton, and takes the options of llc that wavecheck gives.

Run it with the Python that has Triton. It needs no GPU.

    wavecheck reduce ~/.triton/cache/HASH --compiler scripts/triton-llc.py -o small.ll
    scripts/triton-llc.py -mcpu=gfx942 < small.ll
"""

import argparse
import importlib
import re
import sys
from pathlib import Path
from typing import Any

# wavecheck asks whether assembly assembles by wrapping it in a module of its own.
ONLY_ASSEMBLY = re.compile(r'module asm "([^"]*)"\s*')
CANNOT_START = 127


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("input", nargs="?", default="-", help="a file of IR [default: standard input]")
    parser.add_argument("-o", dest="output", default="-", help="where to write [default: standard output]")
    parser.add_argument("-mcpu", help="the processor, such as gfx942")
    parser.add_argument("-mtriple", help="ignored: Triton chooses the triple")
    parser.add_argument("-filetype", choices=["asm", "obj"], default="asm")
    parser.add_argument("--version", action="store_true")
    arguments, unknown = parser.parse_known_args()
    if unknown:
        # These are the words of llc, by which wavecheck knows that the program is not at fault.
        sys.exit(f"Unknown command line argument '{unknown[0]}': Triton takes no such option")
    if arguments.mcpu is None and not arguments.version:
        parser.error("-mcpu is required")
    return arguments


def load(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        print(f"{sys.executable} cannot import Triton: {error}", file=sys.stderr)
        sys.exit(CANNOT_START)


def compile_module(text: str, processor: str, wants_object: bool) -> bytes:
    """Runs the last stages of Triton's own pipeline."""
    compiler = load("triton.backends.amd.compiler")
    # wavecheck has written into the IR where Triton allows a multiply to fuse with an add.
    options = compiler.HIPOptions(arch=processor, enable_fp_fusion=False)
    if wrapped := ONLY_ASSEMBLY.fullmatch(text):
        assembly = re.sub(r"\\([0-9A-F]{2})", lambda escape: chr(int(escape[1], 16)), wrapped[1])
    else:
        assembly = compiler.HIPBackend.make_amdgcn(text, {}, options)
    return bytes(compiler.HIPBackend.make_hsaco(assembly, {}, options)) if wants_object else assembly.encode()


def main() -> None:
    arguments = parse_arguments()
    if arguments.version:
        print(f"Triton {load('triton').__version__}")
        return
    source = sys.stdin.buffer.read() if arguments.input == "-" else Path(arguments.input).read_bytes()
    try:
        result = compile_module(source.decode("utf-8-sig"), arguments.mcpu, arguments.filetype == "obj")
    except AssertionError:
        sys.exit("error: input module cannot be verified: Triton compiles exactly one kernel at a time")
    except (RuntimeError, ValueError) as error:
        sys.exit(f"error: {error}")
    if arguments.output == "-":
        sys.stdout.buffer.write(result)
    else:
        Path(arguments.output).write_bytes(result)


if __name__ == "__main__":
    main()
