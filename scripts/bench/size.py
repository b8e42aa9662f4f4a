"""The size of short textbook functions beside gcc's: instructions at -O2, and bytes at -Os."""

import tempfile
from pathlib import Path

from compiled import count_in_code
from measure import ROOT, TOYC, print_table, run

SOURCE = ROOT / "fixtures/size/textbook.c"


def size() -> None:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "textbook.o")
        for title, level, count in [("instructions", "-O2", count_in_code), ("bytes", "-Os", count_bytes)]:
            totals: list[float] = []
            for compiler in [TOYC, "gcc"]:
                run([compiler, level, "-fno-tree-vectorize", "-c", SOURCE, "-o", output])
                totals.append(count(output))
            print_table(f"Textbook functions: {title} at {level}", ["toyc", "gcc"], {"in all": totals}, "d", 1)


def count_bytes(object_file: Path) -> int:
    symbols = [line.split() for line in run(["nm", "-S", object_file]).stdout.decode().splitlines()]
    return sum(int(fields[1], 16) for fields in symbols if fields[-2] in "tT")
