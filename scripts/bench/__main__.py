"""Runs the benchmarks that are named on the command line, or all of them."""

import sys

import compiled
import size
import stack_machine

BENCHMARKS = {"toy": compiled.toy, "c": compiled.c, "size": size.size, "vm": stack_machine.vm}

for name in sys.argv[1:] or BENCHMARKS:
    if name not in BENCHMARKS:
        raise SystemExit(f"the benchmarks are: {', '.join(BENCHMARKS)}")
    BENCHMARKS[name]()
