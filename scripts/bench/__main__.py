"""Runs the benchmarks that are named on the command line, or all, and puts their tables in the docs."""

import re
import sys

import commands
import compiled
import emulator
import measure
import page
import scaling
import size
import stack_machine

BENCHMARKS = {
    "c": compiled.c,
    "toy": compiled.toy,
    "size": size.size,
    "scaling": scaling.scaling,
    "commands": commands.commands,
    "vm": stack_machine.vm,
    "emulator": emulator.emulator,
    "history": emulator.history,
    "page": page.page,
}
MANUAL = measure.ROOT / "docs/performance.md"

for name in sys.argv[1:] or BENCHMARKS:
    if name not in BENCHMARKS:
        raise SystemExit(f"the benchmarks are: {', '.join(BENCHMARKS)}")
    measure.kept_tables.clear()
    BENCHMARKS[name]()
    tables = "\n".join(measure.kept_tables)
    between_marks = re.compile(f"(?<=<!-- make bench ONLY={name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    if tables:
        MANUAL.write_text(between_marks.sub(lambda _: f"\n{tables}\n", MANUAL.read_text(), count=1))
