"""Times bumpfit's step beside those of Dr.Jit, JAX and PyTorch, in turns, in one run."""

import argparse
import statistics
import tempfile
from pathlib import Path

from peers import Peer, start_peers
from timing import require_same_loss, run_json, run_measured, show, spread
from workloads import WORKLOADS, write_config

ROUNDS = 5


def compare(program: Path, device: str, name: str, folder: Path) -> None:
    workload = WORKLOADS[name]
    bench = (program, "bench", write_config(workload, folder), "--device", device)
    # A host that has only the GPU pack may lack GNU time.
    report, megabytes = run_measured(*bench) if device == "cpu" else (run_json(*bench), None)
    peers, refusals = start_peers(workload, on_gpu=device == "cuda")
    for peer in peers:
        require_same_loss(peer.name, report["loss"] * workload.samples[2].var(), peer.first_error)

    ours: list[float] = []
    theirs: dict[Peer, list[float]] = {peer: [] for peer in peers}
    for _ in range(ROUNDS):  # taking turns evens out a noisy machine
        ours.append(run_json(*bench)["milliseconds"]["step"]["median"])
        for peer in peers:
            theirs[peer].append(peer.time_step())

    step = statistics.median(ours)
    rate = 1e3 * workload.pairs_within_reach() / step
    remark = f"{report['hardware']}; {rate / 1e9:.3g} G pairs within reach a second"
    if device == "cpu" and (pairs := workload.pairs_on_levels()):
        remark += f"; {pairs / step / 1e6:.3g} G of them evaluated"
    show(name, "bumpfit", spread(ours), "1", f"{megabytes:.0f}" if megabytes else "", remark)
    for peer, times in theirs.items():
        ratio = f"{statistics.median(times) / step:.1f}"
        show("", peer.name, spread(times), ratio, f"{peer.finish():.0f}", "")
    for peer_name, reason in refusals:
        show("", peer_name, "", "", "", f"cannot run: {reason}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the bumpfit to time")
    parser.add_argument("--device", default="cpu", help="under any but cuda the peers use the CPU")
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS)[:-1])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        show("workload", "program", "ms a step", "times ours", "host memory, MB", "remarks")
        show(*["---"] * 6)
        for name in arguments.workloads:
            compare(arguments.program, arguments.device, name, Path(folder))


if __name__ == "__main__":
    main()
