"""The other things that the command does, each beside plain compiling, on a small and a large file."""

import tempfile
from pathlib import Path

from measure import PROGRAMS, TOYC, best_times, print_table
from scaling import functions

WAYS = {
    "-O2 -c": ["-O2", "-c"],
    "-O2 -c --remarks": ["-O2", "-c", "--remarks"],
    "-O2 -c -g": ["-O2", "-c", "-g"],
    "-O2 -S": ["-O2", "-S"],
    "-E": ["-E"],
    "autopsy": ["autopsy"],
}


def commands() -> None:
    with tempfile.TemporaryDirectory() as folder:
        small, large, output = (Path(folder, name) for name in ["small.c", "large.c", "output"])
        # A program that returns at once, so that running it costs only the start.
        small.write_text((PROGRAMS / "quicksort.c").read_text().replace("main(", "sort(") + "int main(void) {}")
        large.write_text(functions(1000) + "int main(void) {}")
        columns = []
        for file in [small, large]:
            ways = [[TOYC, *flags, file, "-o", output] for flags in WAYS.values()]
            times = best_times([*ways, [TOYC, "run", "-O2", file]], 5)
            columns.append([it / times[0] for it in times])
    rows = {f"`{name}`": list(row) for name, *row in zip([*WAYS, "run -O2"], *columns)}
    print_table("Time against `-O2 -c`", ["`quicksort.c`", "1,000 functions"], rows, ".1f", None)
