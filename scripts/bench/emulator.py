"""The emulator beside QEMU stepping the same code, and what its history costs."""

import json
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from measure import PROGRAMS, ROOT, TOYC, best_times, print_table, run

LEVELS = ["-O0", "-O2"]
# The programs do this many hundredths of their work.
SCALE = "3"
ROUNDS = 2

SCATTER = """static unsigned table[%d << 18];
int main(void) {
    for (unsigned seed = 1;; seed = seed * 1664525 + 1013904223)
        table[(seed >> 4) %% (sizeof table / sizeof *table)] += seed;
}"""
ENDLESS = {
    "counts": "int main(void) { for (volatile long count = 0;; count++); }",
    "prints": """int printf(const char *, ...);
        int main(void) { for (int line = 0;; line++) if (line % 16 == 0) printf("%d\\n", line); }""",
    "sweeps 32 MiB": """static int table[8 << 20];
        int main(void) { for (;;) for (int index = 0; index < 8 << 20; index++) table[index] += index; }""",
    **{f"scatters over {size} MiB": SCATTER % size for size in [4, 64, 256]},
}


def emulator() -> None:
    """Natively, times are for whole processes, so ours include compiling."""
    if not shutil.which("qemu-x86_64"):
        print("\nComparing the emulator needs qemu-x86_64.")
        return
    programs = [path for path in sorted(PROGRAMS.glob("*.c")) if path.suffixes == [".c"]]
    for level in LEVELS:
        jobs = [{"source": c_source(it.read_text()), "level": level, "words": SCALE} for it in programs]
        in_browser = in_chromium(jobs * ROUNDS)
        speeds = {}
        for index, program in enumerate(programs):
            runs = in_browser[index :: len(programs)]
            times, expected = native_times(program, level)
            if any(it["output"].encode() != expected for it in runs):
                raise SystemExit(f"wrong output from {program.name} in Chromium")
            times.insert(1, min(it["milliseconds"] for it in runs) / 1000)
            speeds[program.stem] = [runs[0]["executed"] / seconds / 1e6 for seconds in times]
        columns = ["native", "Chromium, with history", "qemu -singlestep"]
        print_table(f"Emulator at {level}: million instructions a second", columns, speeds, ".0f", 2)


def native_times(program: Path, level: str) -> tuple[list[float], bytes]:
    with tempfile.TemporaryDirectory() as folder:
        executable = Path(folder, "program")
        run([TOYC, level, program, "-o", executable, "-lm"])
        expected = run([executable, SCALE]).stdout
        commands = [[TOYC, "run", level, program, "--", SCALE], [*single_stepping_qemu(), executable, SCALE]]
        return best_times(commands, ROUNDS, expected), expected


def single_stepping_qemu() -> list[str]:
    """Version 8.1 renamed the option."""
    usage = subprocess.run(["qemu-x86_64", "-h"], capture_output=True, text=True, check=False).stdout
    return ["qemu-x86_64", "-one-insn-per-tb" if "-one-insn-per-tb" in usage else "-singlestep"]


def history() -> None:
    """At each of several stops, it runs 5 million instructions and then steps back by one."""
    jobs = [{"source": c_source(text), "level": "-O1", "words": "", "steps": 10**9} for text in ENDLESS.values()]
    rows = {}
    for name, it in zip(ENDLESS, in_chromium(jobs)):
        back = it["stepsBack"]
        rows[name] = [it["bytes"] / 1e6, statistics.median(it["forwards"]), statistics.median(back), max(back)]
    columns = ["history, MB", "5 million forwards, ms", "step back, ms", "slowest step back, ms"]
    print_table("History in Chromium, after a billion instructions", columns, rows, ".1f", None)


def c_source(text: str) -> dict[str, str]:
    return {"language": "c", "text": text}


def in_chromium(jobs: list[dict]) -> list[dict]:
    subprocess.run(["make", "--quiet", "wasm", "packages"], cwd=ROOT, check=True)
    command = ["node", ROOT / "www/bench/emulator.mjs"]
    return json.loads(subprocess.run(command, input=json.dumps(jobs), stdout=subprocess.PIPE, text=True, check=True).stdout)
