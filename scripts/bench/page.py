"""The page in Chromium: the size of its first load, and how soon it answers. www/bench drives it."""

import gzip
import json
import os
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from measure import PROGRAMS, ROOT, TOYC, best_times, print_table

SITE = ROOT / "www/dist"

FUNCTION = """\
int step_{number}(const int *values, int count) {{
    int total = {number};
    for (int index = 0; index < count; index++) {{
        if (values[index] % 3 == 0)
            total += values[index] * {number};
        else
            total -= index;
    }}
    return total;
}}
"""

MAIN = """\
int main(void) {
    int values[] = {1, 2, 3};
    int total = 0;
    for (int count = 0; count < 3; count++)
        total += step_1(values, count);
    return total;
}
"""


def page() -> None:
    subprocess.run(["make", "--silent", "site"], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_programs(folder)
        command = "npx --no-install playwright test --config bench --reporter dot page.spec".split()
        subprocess.run(command, cwd=ROOT / "www", check=True, env={**os.environ, "BENCH_FOLDER": name})
        figures = {path.stem: json.loads(path.read_text()) for path in folder.glob("*.json")}
        print_sizes([SITE / file for file in figures["first-load"]])
        print_times("A C program of 200 lines at -O0 and -O2", figures["short"])
        print_times("A C program of 5,000 lines at -O0 and -O2", figures["long"])
        rows = {view: [statistics.median(times[it]) for it in ["short", "long"]] for view, times in figures["views"].items()}
        print_table("Opening a view for the first time (ms)", ["200 lines", "5,000 lines"], rows, ".0f", None)
        rows = {}
        for program, in_chromium in figures["compile"].items():
            [native] = best_times([[TOYC, "-O2", "-c", PROGRAMS / program, "-o", folder / "out.o"]], 20)
            rows[program] = [native * 1000, in_chromium]
        print_table("Compile time at -O2 (ms)", ["native process", "Chromium"], rows, ".1f", 0)


def write_programs(folder: Path) -> None:
    tree, queens = ((PROGRAMS / name).read_text() for name in ["avl_tree.c", "n_queens.c"])
    (folder / "short.c").write_text(tree + queens.replace("main(", "queens(").replace("random_state", "seed"))
    (folder / "long.c").write_text("".join(FUNCTION.format(number=number) for number in range(500)) + MAIN)
    shutil.copytree(PROGRAMS, folder / "programs", ignore=lambda _, names: [it for it in names if Path(it).suffixes != [".c"]])


def print_sizes(first_load: list[Path]) -> None:
    one_file = SITE / "toyc-offline.html"
    groups = {
        "first load: WebAssembly": [file for file in first_load if file.suffix == ".wasm"],
        "first load: HTML, JavaScript, CSS and fonts": [file for file in first_load if file.suffix != ".wasm"],
        "first load in all": first_load,
        "the whole site, as cached for offline use": [it for it in SITE.rglob("*") if it.is_file() and it != one_file],
        one_file.name: [one_file],
    }
    contents = {title: [file.read_bytes() for file in files] for title, files in groups.items()}
    rows = {
        title: [sum(map(len, files)) / 1000, sum(len(gzip.compress(file)) for file in files) / 1000]
        for title, files in contents.items()
    }
    print_table("The page's size (KB)", ["plain", "gzipped"], rows, ".0f", None)


def print_times(title: str, samples: dict[str, list[float]]) -> None:
    rows = {
        name: [statistics.median(times), statistics.quantiles(times, n=20, method="inclusive")[-1], max(times)]
        for name, times in samples.items()
    }
    print_table(f"{title} (ms)", ["median", "95th percentile", "worst"], rows, ".0f", None)
