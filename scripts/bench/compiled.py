"""toyc beside gcc at each level: the time to compile, and the time and instructions to run."""

import shutil
import tempfile
from pathlib import Path

from measure import PROGRAMS, TOYC, Command, best_times, expected_output, print_table, run

BUILDS = [("toyc", level) for level in ["-O0", "-Og", "-O1", "-O2", "-O3", "-Os"]]
BUILDS += [("gcc", level) for level in ["-O0", "-O1", "-O2"]]
COLUMNS = [f"{compiler} {level}" for compiler, level in BUILDS]


def toy() -> None:
    """gcc compiles each program's twin in C."""
    compare("Toy", sorted(PROGRAMS.glob("*.toy")), COLUMNS.index("gcc -O0"))


def c() -> None:
    programs = [path for path in sorted(PROGRAMS.glob("*.c")) if path.suffixes == [".c"]]
    compare("C", programs, COLUMNS.index("gcc -O2"))


def compare(language: str, programs: list[Path], baseline: int) -> None:
    compile_times, run_times, sizes, executed = {}, {}, {}, {}
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, str(index)) for index in range(len(BUILDS))]
        for program in programs:
            commands = [compiling(program, *build, output) for build, output in zip(BUILDS, outputs)]
            compile_times[program.stem] = [1000 * it for it in best_times([[*it, "-c"] for it in commands], 5)]
            sizes[program.stem] = [count_in_code(output) for output in outputs]
            for command in commands:
                run([*command, "-lm"])
            times = best_times([[output] for output in outputs], 3, expected_output(program))
            run_times[program.stem] = [1000 * it for it in times]
            executed[program.stem] = [count_executed(output) for output in outputs]
    print_table(f"{language}: compile time with -c, in ms", COLUMNS, compile_times, ".1f", COLUMNS.index("gcc -O2"))
    print_table(f"{language}: run time, in ms", COLUMNS, run_times, ".0f", baseline)
    print_table(f"{language}: instructions in the code", COLUMNS, sizes, "d", baseline)
    if all(all(row) for row in executed.values()):
        print_table(f"{language}: instructions executed, in millions", COLUMNS, executed, ".0f", baseline)
    else:
        print("\nCounting the instructions executed needs valgrind.")


def compiling(program: Path, compiler: str, level: str, output: Path) -> Command:
    if compiler == "toyc":
        return [TOYC, level, program, "-o", output]
    return ["gcc", level, program if program.suffix == ".c" else f"{program}.c", "-o", output]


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
