"""Looks in an optimized build's MIR for a `bool` that is read but never set.

That is the trace of the fault in rustc 1.95 and 1.96 that docs/architecture.md describes.
"""

import re
import sys
from pathlib import Path

newest = max(Path(sys.argv[1]).glob("toyc-*.mir"), key=lambda path: path.stat().st_mtime)
faults = []
for function in re.split(r"\n(?=fn )", newest.read_text()):
    declared = set(re.findall(r"let (?:mut )?(_\d+): bool;", function))
    read = set(re.findall(r"(?:copy|move) (_\d+)\b", function))
    written = set(re.findall(r"(_\d+) = ", function) + re.findall(r"&(?:raw )?mut (_\d+)\b", function))
    if declared & read - written:
        faults.append(function.split("(")[0])
if faults:
    raise SystemExit("rustc has dropped a comparison in:\n" + "\n".join(faults))
