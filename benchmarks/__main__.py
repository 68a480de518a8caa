"""Print the speed table in Markdown: ``python -m benchmarks [AREA ...]``."""

import argparse
import importlib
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
        ratio = f"{times:,.{1 if times < 20 else 0}f}x"
        ratio += f" (aim {row.target:g}x)" if times >= row.target else f" (**short of {row.target:g}x**)"
    cells = [row.feature, row.interface, row.data, _time(row.seconds), peer, ratio, row.note]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"any of {', '.join(AREAS)}; default: all")
    for area in parser.parse_args().areas or AREAS:
        module = importlib.import_module(f"benchmarks.speed_{area}")
        print(f"\n### {(module.__doc__ or area).splitlines()[0].rstrip('.')}\n")
        print("| feature | interface | input | genesift | peer | ratio | note |\n" + "|---" * 7 + "|")
        for row in module.rows():
            print(_line(row), flush=True)


if __name__ == "__main__":
    main()
