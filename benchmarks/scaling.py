"""CPU time at two sizes, for shapes of model that could easily be quadratic."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psystem
from benchmarks.timing import hardware, print_header, print_row

SHAPES = Path(__file__).with_name("shapes")
ONE_THREAD = psystem.Limits(threads=1)
ENDLESS = {"one-label": 10, "two-labels": 10}
"""The steps to take, for those that never halt."""


def many_names(n: int) -> psystem.System:
    """n cells each hold one of n / 10 names, and pass on to the next."""
    names = n // 10
    cells = "".join(f"  - {{label: c, for: i in 1..10, objects: a{i}}}\n" for i in range(names))
    rules = "".join(f"  - {{in: c, evolve: a{i} -> b{i}}}\n" for i in range(names))
    return psystem.loads(f"cells:\n{cells}rules:\n{rules}", limits=ONE_THREAD)


def from_file(path: Path, n: int) -> psystem.System:
    return psystem.load(path, params={"n": n}, limits=ONE_THREAD)


def run_once(system: psystem.System) -> tuple[float, int, float]:
    """CPU seconds, steps, and the megabytes that the kernel holds at the end."""
    began = time.process_time()
    run = system.run(max_steps=ENDLESS.get(system.model.name))
    return time.process_time() - began, run.steps, run.simulator.memory / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="shapes to run (all)")
    parser.add_argument("-n", type=int, default=20_000, help="the smaller size (20,000)")
    args = parser.parse_args()
    shapes: dict[str, Callable[[int], psystem.System]] = {"many-names": many_names}
    shapes |= {path.stem: partial(from_file, path) for path in SHAPES.glob("*.yaml")}
    print(hardware())
    print_header("Shape", f"n = {args.n:,}", f"n = {10 * args.n:,}", "Ratio", "Steps", "MB")
    for name in args.names or sorted(shapes):
        systems = [shapes[name](n) for n in (args.n, 10 * args.n)]
        run_once(systems[1])  # so that neither size pays for compiling plans
        (small, _, _), (large, steps, megabytes) = (min(run_once(one) for _ in range(3)) for one in systems)
        print_row(
            name, f"{small:.3f} s", f"{large:.3f} s", f"{large / small:.1f}", f"{steps:,}", f"{megabytes:.1f}"
        )


if __name__ == "__main__":
    main()
