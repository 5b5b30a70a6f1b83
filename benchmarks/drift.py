"""Times `gen drift` beside `kubectl diff --server-side`, on a real API server on loopback."""

import argparse
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import Case, side_by_side
from benchmarks.repositories import GEN, commit, compile_gen, repository, workload
from benchmarks.runs import jobs
from generator.kube.overlay import Overlay
from tests.support.control_plane import CONTEXT, ControlPlane
from tests.support.live.cluster import apply, grant_shipped_role
from tests.support.tools import tool

OVERLAY = "rendered/c0"


def cases(folder: Path, plane: ControlPlane, runs: int) -> tuple[int, dict[str, Case]]:
    """Launches and applies the runs. Returns the number of objects, and the commands that compare them."""
    root = repository(folder / "repository", {job.name: workload(job) for job in jobs(runs)})
    subprocess.run([GEN, "render"], cwd=root, check=True, capture_output=True)
    commit(root)
    files = {path.relative_to(root).as_posix(): path.read_bytes() for path in root.glob("rendered/**/*.yaml")}
    objects, paths = zip(*Overlay(root, files).objects(OVERLAY), strict=True)
    apply(plane, next(one for one in objects if one["kind"] == "Namespace"))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda one: apply(plane, one), objects))
    # kubectl is given the objects ready built, so Kustomize's time does not count against it.
    built = folder / "built.yaml"
    built.write_bytes(b"---\n".join(files[path] for path in paths))
    reader = ["--kubeconfig", str(plane.kubeconfig_for(grant_shipped_role(plane))), "--context", CONTEXT]
    writer = ["--kubeconfig", str(plane.kubeconfig), "--cache-dir", str(folder / "cache")]
    diff = [tool("kubectl"), *writer, "diff", "--server-side", "-f", str(built)]
    return len(objects), {
        "kubectl diff --server-side": Case(diff, root),
        "kubectl diff --server-side --concurrency 8": Case([*diff, "--concurrency", "8"], root),
        "gen drift": Case([GEN, "drift", *reader], root),
        "gen status": Case([GEN, "status", *reader], root),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.drift", description=__doc__)
    parser.add_argument("--runs", type=int, default=2000, help="number of runs, a Job or JobSet each")
    parser.add_argument("--rounds", type=int, default=3, help="measurements to take the median of")
    options = parser.parse_args()
    compile_gen()
    with TemporaryDirectory() as scratch, ControlPlane() as plane:
        count, commands = cases(Path(scratch), plane, options.runs)
        costs = side_by_side(commands, options.rounds)
    print(f"{count:,} objects, {os.cpu_count()} cores shared with the API server\n")
    print("| Command | Wall s | CPU s | Peak MB | Wall, kubectl's = 1 |\n|---|--:|--:|--:|--:|")
    peer = next(iter(costs.values()))
    for name, cost in costs.items():
        print(f"| `{name}` | {cost.wall:.1f} | {cost.cpu:.1f} | {cost.megabytes:.0f} | {cost.wall / peer.wall:.2f} |")


if __name__ == "__main__":
    main()
