"""How compiling grows with ten times the input, in each way that a program can be large."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import TOYC, best_times, peak_memory, print_table

LEVELS = ["-O0", "-O2", "-O3"]


def repeat(count: int, piece: Callable[[int], str]) -> str:
    return "".join(map(piece, range(count)))


def functions(count: int) -> str:
    body = "int s = {0}; for (int i = 0; i < n; i++) s += a[i] > {0} ? a[i] : f{1}(a, i); return s;"
    return "int f0(int *, int);\n" + repeat(count, lambda i: f"int f{i + 1}(int *a, int n) {{ {body.format(i, i // 2)} }}\n")


def statements(count: int) -> str:
    piece = "x = x * 3 + a[{0}]; if (x & {0}) a[y & 63] = x; else y ^= x;\n"
    return f"int f(int *a, unsigned x, unsigned y) {{\n{repeat(count, piece.format)} return x + y; }}"


def loops(count: int) -> str:
    piece = "for (int i = 0; i < n; i++) {{ a[i] += {0}; s += a[i] * b[i]; }}\n"
    return f"int f(int *a, int *b, int n) {{ int s = 0;\n{repeat(count, piece.format)} return s; }}"


def switch(count: int) -> str:
    cases = repeat(count, lambda i: f"case {3 * i}: s = s * {i} + g(s); break;\n")
    return f"int g(int); int f(int *code, int s) {{ for (;;) switch (*code++) {{\n{cases} default: return s; }} }}"


def initializer(count: int) -> str:
    rows = repeat(count, lambda i: f'{{ {i}, "name {i}", {i}.5 }},\n')
    return f"struct {{ int key; const char *name; double weight; }} table[] = {{\n{rows}}};"


def live_values(count: int) -> str:
    loads = repeat(count, lambda i: f"long v{i} = a[{i}];\n")
    uses = repeat(count, lambda i: f"v{i} += v{(7 * i + 1) % count} ^ n;\n")
    stores = repeat(count, lambda i: f"a[{i}] = v{i};\n")
    return f"void g(void); void f(long *a, int n) {{\n{loads} while (n--) {{ g();\n{uses} }}\n{stores} }}"


# The smaller sizes take long enough that starting the process is a small part.
SHAPES = {functions: 500, statements: 1000, loops: 100, switch: 1000, initializer: 10000, live_values: 1000}


def scaling() -> None:
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.c"), Path(folder, "large.c")
        for shape, count in SHAPES.items():
            small.write_text(shape(count))
            large.write_text(shape(10 * count))
            pairs = [[[TOYC, level, "-c", it, "-o", f"{it}.o"] for it in (small, large)] for level in LEVELS]
            name = f"{shape.__name__.replace('_', ' ')}, from {count:,}"
            times = [best_times(pair, 3) for pair in pairs]
            memory = [map(peak_memory, pair) for pair in pairs]
            rows[name] = [after / before for before, after in times + memory]
    columns = [f"{what} {level}" for what in ["time", "memory"] for level in LEVELS]
    print_table("Growth with ten times the input", columns, rows, ".1f", None)
