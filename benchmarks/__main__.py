"""Print the speed table in Markdown: ``python -m benchmarks [AREA ...]``."""

import argparse
import importlib
import subprocess
import sys
from pathlib import Path

from .harness import Row

AREAS = sorted(path.stem.removeprefix("speed_") for path in Path(__file__).parent.glob("speed_*.py"))


def _time(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:,.{2 if seconds < 10 else 0}f} s"


def _line(row: Row) -> str:
    peer = ratio = ""
    if row.peer_seconds is not None:
        times = row.peer_seconds / row.seconds
        peer = f"{row.peer}: {_time(row.peer_seconds)}"
        ratio = f"{times:,.{2 if times < 1 else 1 if times < 20 else 0}f}x"
        ratio += (
            f" (aim {round(row.target, 2):g}x)" if times >= row.target else f" (**short of {round(row.target, 2):g}x**)"
        )
    cells = [row.feature, row.interface, row.data, _time(row.seconds), peer, ratio, row.note]
    return f"| {' | '.join(cells)} |"


def _print_area(area: str) -> None:
    module = importlib.import_module(f"benchmarks.speed_{area}")
    print(f"\n## {(module.__doc__ or area).splitlines()[0].rstrip('.')}\n")
    print("| feature | interface | input | genesift | peer | ratio | note |\n" + "|---" * 7 + "|")
    for row in module.rows():
        print(_line(row), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"any of {', '.join(AREAS)}; default: all")
    areas = parser.parse_args().areas or AREAS
    if len(areas) == 1:
        return _print_area(areas[0])
    # Each in a process of its own, so that none inherits another's R, threads or heap.
    failed = [area for area in areas if subprocess.run([sys.executable, "-m", "benchmarks", area]).returncode]
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
