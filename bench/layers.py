"""Times a step with the loss and Adam in a framework, and only the heights from bumpfit."""

import argparse
import statistics

from peers import FORMS, Peer
from timing import require_same_loss, show, spread
from workloads import LAYER, WORKLOADS

ROUNDS = 7


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frameworks", nargs="+", choices=FORMS, default=list(FORMS))
    parser.add_argument("--workload", choices=WORKLOADS, default="seed")
    parser.add_argument("--gpu", action="store_true", help="runs everything on the first GPU")
    arguments = parser.parse_args()
    show("form", "ms a step", "times the layer's")
    show(*["---"] * 3)
    for framework in arguments.frameworks:
        forms = [LAYER, *(form for form in FORMS[framework] if form != "separable")]
        peers = [
            Peer(framework, form, WORKLOADS[arguments.workload], arguments.gpu) for form in forms
        ]
        for peer in peers:
            require_same_loss(peer.name, peers[0].first_error, peer.first_error)
        # Taking turns evens out a noisy machine.
        rounds = [[peer.time_step() for peer in peers] for _ in range(ROUNDS)]
        times = [list(column) for column in zip(*rounds, strict=True)]
        for peer, own in zip(peers, times, strict=True):
            show(
                peer.name,
                spread(own),
                f"{statistics.median(own) / statistics.median(times[0]):.1f}",
            )
            peer.finish()


if __name__ == "__main__":
    main()
