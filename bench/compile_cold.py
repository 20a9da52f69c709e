#!/usr/bin/env python3
"""One heavy CUDA file, four architectures, two cores, empty caches."""

import compiles
import frame
from compiles import Contender


def main():
    parser = compiles.parser(__doc__, archs="75 80 86 90")
    parser.add_argument("--cores", type=int, default=2, help="default: 2")
    options = parser.parse_args()
    with frame.Bench(options) as bench:
        workload, cores = compiles.Workload(bench, ["attention.cu"]), options.cores
        plain = Contender(workload, None, cores=cores)
        ours = Contender(workload, "archway", cores=cores)
        exact = Contender(
            workload, "archway", "archway --reproducible", cores, ARCHWAY_REPRODUCIBLE=1
        )
        others = [
            Contender(workload, None, f"nvcc --threads {cores}", cores, [f"--threads={cores}"]),
            *(Contender(workload, peer, cores=cores) for peer in compiles.PEERS),
        ]
        times = {}
        for contender in [plain, ours, exact, *others]:
            frame.say(f"compiling with {contender.name}")
            times[contender] = contender.compile()

        bench.ratio("cold, wall", times[ours].wall, "nvcc", times[plain].wall, at_most=0.7)
        bench.ratio("cold, CPU", times[ours].cpu, "nvcc", times[plain].cpu, at_most=1.2)
        bench.ratio("--reproducible, wall", times[exact].wall, "nvcc", times[plain].wall, 0.6)
        bench.ratio("--reproducible, CPU", times[exact].cpu, "nvcc", times[plain].cpu)
        for other in others:
            bench.ratio("cold, wall", times[ours].wall, other.name, times[other].wall)
            bench.ratio("cold, CPU", times[ours].cpu, other.name, times[other].cpu)
        workload.check_outputs(ours, plain)
        workload.check_outputs(exact, plain)


if __name__ == "__main__":
    main()
