"""toyc at each level beside gcc, clang and tcc: the time to compile, and the time and instructions to run."""

import shutil
import tempfile
from pathlib import Path

from measure import PROGRAMS, TOYC, Command, best_times, expected_output, mean_ratios, print_table, ratios, run

BUILDS = [("toyc", level) for level in ["-O0", "-Og", "-O1", "-O2", "-O3", "-Os"]]
BUILDS += [("gcc", level) for level in ["-O0", "-O2", "-O3"]]
BUILDS += [it for it in [("clang-19", "-O2"), ("tcc", "-O0")] if shutil.which(it[0])]
COLUMNS = [f"{compiler} {level}".removeprefix("toyc ") for compiler, level in BUILDS]


def toy() -> None:
    """The others compile each program's twin in C."""
    compare("Toy", sorted(PROGRAMS.glob("*.toy")))


def c() -> None:
    programs = [path for path in sorted(PROGRAMS.glob("*.c")) if path.suffixes == [".c"]]
    compare("C", programs)


def compare(language: str, programs: list[Path]) -> None:
    compile_times, run_times, sizes, executed = {}, {}, {}, {}
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, str(index)) for index in range(len(BUILDS))]
        for program in programs:
            commands = [compiling(program, *build, output) for build, output in zip(BUILDS, outputs)]
            compile_times[program.stem] = [1000 * it for it in best_times([[*it, "-c"] for it in commands], 5)]
            sizes[program.stem] = [count_in_code(output) for output in outputs]
            for command in commands:
                run([*command, "-lm"])
            times = best_times([[output] for output in outputs], 2, expected_output(program))
            run_times[program.stem] = [1000 * it for it in times]
            executed[program.stem] = [count_executed(output) for output in outputs]
    tables = {"Compile time": (compile_times, ".1f"), "Run time": (run_times, ".0f"), "Instructions in the code": (sizes, "d")}
    if all(all(row) for row in executed.values()):
        tables["Instructions executed"] = (executed, ".0f")
    baseline = COLUMNS.index("gcc -O2")
    for title, (rows, form) in tables.items():
        print_table(f"{language}: {title.lower()} (ms, or millions executed)", COLUMNS, rows, form, baseline, keep=False)
    summary = {title: mean_ratios(rows, baseline) for title, (rows, _) in tables.items()}
    summary["Run time, worst program"] = [max(column) for column in ratios(run_times, baseline)]
    print_table(f"{language} against gcc -O2", COLUMNS, summary, ".2f", None)


def compiling(program: Path, compiler: str, level: str, output: Path) -> Command:
    if compiler == "toyc":
        return [TOYC, level, program, "-o", output]
    return [compiler, level, program if program.suffix == ".c" else f"{program}.c", "-o", output]


def count_in_code(object_file: Path) -> int:
    listing = run(["objdump", "-d", "--no-show-raw-insn", object_file]).stdout.decode()
    instructions = [line.split("\t")[1] for line in listing.splitlines() if ":\t" in line]
    return sum("nop" not in it and it != "xchg   %ax,%ax" for it in instructions)


def count_executed(executable: Path) -> float:
    """By valgrind, which counts exactly on any machine. A C program does a tenth of its work."""
    if not shutil.which("valgrind"):
        return 0
    counting = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
    report = run([*counting, executable, "10"]).stderr.decode()
    return int(report.split("refs:")[1].split()[0].replace(",", "")) / 1e6
