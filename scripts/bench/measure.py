"""Timing commands, and printing the results as tables."""

import resource
import statistics
import subprocess
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOYC = ROOT / "target/release/toyc"
PROGRAMS = ROOT / "fixtures/bench"

Command = Sequence[str | Path]

# Those of the benchmark in hand that go into the manual.
kept_tables: list[str] = []


def run(command: Command) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(command, check=True, capture_output=True, stdin=subprocess.DEVNULL)


def best_times(commands: Sequence[Command], rounds: int, expected: bytes | None = None) -> list[float]:
    """The least processor time of each command. They take turns, so that a busy moment hits all alike."""
    best = [float("inf")] * len(commands)
    for _ in range(rounds):
        for index, command in enumerate(commands):
            start = children_time()
            output = run(command).stdout
            best[index] = min(best[index], children_time() - start)
            if expected is not None and output != expected:
                raise SystemExit(f"wrong output from {command}")
    return best


def children_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def peak_memory(command: Command) -> int:
    """By GNU time, since a child of this process would count this process's memory too."""
    return 1024 * int(run(["time", "--format=%M", *command]).stderr.split()[-1])


def expected_output(program: Path) -> bytes:
    beside = program.with_name(program.name + ".out")
    return (beside if beside.exists() else program.with_suffix(".out")).read_bytes()


def print_table(title: str, columns: Sequence[str], rows: dict[str, list[float]], form: str, baseline: int | None, keep: bool = True) -> None:
    """With a baseline, a last row gives each column's geometric mean against that column."""
    lines = [["", *columns]] + [[name, *(format(value, form) for value in row)] for name, row in rows.items()]
    if baseline is not None:
        lines.append([f"against {columns[baseline]}", *(f"{it:.2f}" for it in mean_ratios(rows, baseline))])
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    text = f"**{title}**\n\n"
    for name, *cells in lines:
        padded = [name.ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(cells, widths[1:]))]
        text += f"| {' | '.join(padded)} |\n"
    print(f"\n{text}", end="", flush=True)
    if keep:
        kept_tables.append(text)


def ratios(rows: dict[str, list[float]], baseline: int) -> list[tuple[float, ...]]:
    """Column by column."""
    return list(zip(*([value / row[baseline] for value in row] for row in rows.values())))


def mean_ratios(rows: dict[str, list[float]], baseline: int) -> list[float]:
    return [statistics.geometric_mean(column) for column in ratios(rows, baseline)]
