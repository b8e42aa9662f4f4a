"""Timing commands, and printing the results as tables."""

import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
TOYC = ROOT / "target/release/toyc"
PROGRAMS = ROOT / "fixtures/bench"

Command = Sequence[str | Path]


def run(command: Command) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(command, check=True, capture_output=True, stdin=subprocess.DEVNULL)


def best_times(commands: Sequence[Command], rounds: int, expected: bytes | None = None) -> list[float]:
    """The least wall time of each command. They take turns, so that a busy moment hits all alike."""
    best = [float("inf")] * len(commands)
    for _ in range(rounds):
        for index, command in enumerate(commands):
            start = time.perf_counter()
            output = run(command).stdout
            best[index] = min(best[index], time.perf_counter() - start)
            if expected is not None and output != expected:
                raise SystemExit(f"wrong output from {command}")
    return best


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


def cost_of(command: Command, rounds: int) -> Cost:
    """The processor time and memory of the quickest run, with those of the processes that it starts."""
    costs = []
    for _ in range(rounds):
        _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
        if status != 0:
            raise SystemExit(f"{command} failed")
        costs.append(Cost(usage.ru_utime + usage.ru_stime, 1024 * usage.ru_maxrss))
    return min(costs)


def expected_output(program: Path) -> bytes:
    beside = program.with_name(program.name + ".out")
    return (beside if beside.exists() else program.with_suffix(".out")).read_bytes()


def print_table(title: str, columns: Sequence[str], rows: dict[str, list[float]], form: str, baseline: int | None) -> None:
    """With a baseline, a last row gives each column's geometric mean against that column."""
    lines = [["", *columns]] + [[name, *(format(value, form) for value in row)] for name, row in rows.items()]
    if baseline is not None:
        ratios = zip(*([value / row[baseline] for value in row] for row in rows.values()))
        lines.append([f"against {columns[baseline]}", *(f"{statistics.geometric_mean(it):.2f}" for it in ratios)])
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    print(f"\n### {title}\n")
    for name, *cells in lines:
        padded = [name.ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(cells, widths[1:]))]
        print(f"| {' | '.join(padded)} |", flush=True)
