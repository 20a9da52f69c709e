#!/usr/bin/env python3
"""The rebuild after an edit to one kernel in a shared header, which one file of two uses."""

import compiles
import frame
from compiles import Contender


def main():
    options = compiles.parser(__doc__, archs="80 90", outside=False).parse_args()
    with frame.Bench(options) as bench:
        workload = compiles.Workload(bench, ["attention.cu", "matmul.cu"])
        ours, plain = Contender(workload, "archway"), Contender(workload, None)
        peers = [Contender(workload, peer) for peer in compiles.PEERS]
        compiles.fill_caches([ours, *peers])
        workload.replace("common.cuh", "65504.0f); // kernel edit", "448.0f);")

        timing = ours.compile(journal=True)
        for other in [*peers, plain]:
            bench.ratio("kernel edit, CPU", timing.cpu, other.name, other.compile().cpu)
        optimised = ours.optimised_units()
        claim = "only matmul.cu, which uses the kernel, reaches the optimiser"
        bench.check(claim, optimised == ["matmul.cu"], f"it ran for: {' '.join(optimised)}")
        workload.check_outputs(ours, plain)


if __name__ == "__main__":
    main()
