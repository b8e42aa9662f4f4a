"""The stack machine beside CPython, on the Toy programs and their twins in Python."""

import platform
import sys

from measure import PROGRAMS, TOYC, best_times, expected_output, print_table

LEVELS = ["-O0", "-O3"]


def vm() -> None:
    """Both times include starting up and compiling."""
    times, speeds = {}, {}
    for program in sorted(PROGRAMS.glob("*.toy")):
        commands = [[TOYC, "run", "--engine=vm", level, program] for level in LEVELS]
        *ours, python = best_times([*commands, [sys.executable, f"{program}.py"]], 2, expected_output(program))
        times[program.stem] = [*ours, python]
        speeds[program.stem] = [python / it for it in times[program.stem]]
    columns = [*(f"VM {level}" for level in LEVELS), f"CPython {platform.python_version()}"]
    print_table("Stack machine: run time, in seconds", columns, times, ".2f", None, keep=False)
    print_table("Speed against CPython", columns, speeds, ".1f", len(LEVELS))
