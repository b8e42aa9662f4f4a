#!/usr/bin/env python3
"""Records gcc's and clang's assembly for the page's C examples, at each level."""

import json
import re
import subprocess
from pathlib import Path

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
COMPILERS = {"gcc": "gcc", "clang": "clang-19"}
LEVELS = ["O0", "Og", "O1", "O2", "O3", "Os"]
# -g gives the lines. The rest keep a distribution's own defaults out.
FLAGS = ["-S", "-w", "-g", "-fno-verbose-asm", "-fno-stack-protector", "-fcf-protection=none", "-U_FORTIFY_SOURCE"]

SECTION = re.compile(r"\.(text|data|bss|section)\b")
UNWANTED_SECTION = re.compile(r'\.section "?\.(debug|note)')
BOOKKEEPING = re.compile(r"\.(cfi_|file|size|ident|addrsig)|#")


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def compact(assembly):
    """Without what neither runs nor ties an instruction to a line of the example."""
    lines = [line.strip().replace("\t", " ") for line in assembly.splitlines()]
    own_files = {line.split()[1] for line in lines if re.match(r'\.file \d+ .*\.c"', line)}
    kept, is_wanted, place, last_place = [], True, None, None
    for line in lines:
        if SECTION.match(line):
            is_wanted = not UNWANTED_SECTION.match(line)
        if line.startswith(".loc "):
            _, file, number = line.split()[:3]
            place = f".loc 1 {number if file in own_files else 0}"
        elif is_wanted and line and not BOOKKEEPING.match(line):
            if place != last_place and not line.startswith(".") and not line.endswith(":"):
                kept.append(place)
                last_place = place
            kept.append(line)
    mentioned = {name for line in kept for name in re.findall(r"\.L[\w.]+(?![\w.:])", line)}
    return "\n".join(line for line in kept if not re.fullmatch(r"\.L.*:", line) or line[:-1] in mentioned)


def record(example):
    """Levels often agree, so each gives an index into the distinct texts."""
    recording = {"source": example.read_text(), "texts": []}
    for name, command in COMPILERS.items():
        recording[name] = {}
        for level in LEVELS:
            text = compact(output_of(command, f"-{level}", *FLAGS, "-o", "-", example))
            if text not in recording["texts"]:
                recording["texts"].append(text)
            recording[name][level] = recording["texts"].index(text)
    return recording


def write(name, value):
    (FIXTURES / "recorded").mkdir(exist_ok=True)
    (FIXTURES / "recorded" / name).write_text(json.dumps(value, indent=1) + "\n")


write("output.json", [record(example) for example in sorted(FIXTURES.glob("examples/*.c"))])
write(
    "versions.json",
    {name: output_of(command, "-dumpfullversion", "-dumpversion").strip() for name, command in COMPILERS.items()},
)
