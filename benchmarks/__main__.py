"""Run every benchmark, or those named: `python -m benchmarks [pca|window|...] [WORD ...]`.

Words after the name pick the cases whose titles contain one of them.
"""

import os
import sys
from importlib import import_module

SUITES = (
    "pca",
    "commands",
    "denoising",
    "ellipse",
    "outlines",
    "codec",
    "files",
    "window",
    "canvas",
    "startup",
)

# These pin OpenBLAS to an older kernel. They must go before numpy is first imported.
for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)

if __name__ == "__main__":
    if sys.argv[1:2] and sys.argv[1] not in SUITES:
        sys.exit(f"The benchmarks are: {', '.join(SUITES)}.")
    for suite in sys.argv[1:2] or SUITES:
        print(f"\n## {suite}\n", flush=True)
        import_module(f"benchmarks.{suite}").run(sys.argv[2:])
