#!/usr/bin/env python3
"""Makes gzip payloads of cuBLAS, beside gzip --best."""

import shutil
import subprocess

import cublas_slice
import frame

SAME = 'gzip -dc "$1" | cmp - "$2"'


def main():
    parser = frame.parser(__doc__)
    cublas_slice.add_options(parser)
    options = parser.parse_args()
    with frame.Bench(options) as bench:
        gzip, folder = bench.tool("gzip"), bench.work / "files"
        folder.mkdir()
        libraries = cublas_slice.libraries(bench)
        if options.slice:
            files = [cublas_slice.write(libraries, options.slice, folder / "cublas")]
        else:
            files = [folder / path.name for path in libraries]
            for library, file in zip(libraries, files):
                shutil.copy(library, file)

        def run(command):
            runs = range(options.runs)
            env = bench.environment()
            return frame.median(
                frame.measure(command, bench.work, env, options.cores) for _ in runs
            )

        ours = run([bench.program, "package", "--format=payload", folder, "-o", "out"])
        theirs = run([gzip, "--best", "--keep", "--force", *files])
        payloads = [bench.work / f"out/payloads/files/{file.name}.gz" for file in files]
        our_size = sum(path.stat().st_size for path in payloads) / 2**20
        their_size = sum(path.stat().st_size for path in folder.glob("*.gz")) / 2**20
        bench.ratio("wall", ours.wall, "gzip --best", theirs.wall, at_most=1 / 3)
        bench.ratio("CPU", ours.cpu, "gzip --best", theirs.cpu)
        bench.ratio("size", our_size, "gzip --best", their_size, at_most=1.01, unit="MB")
        checks = [["sh", "-c", SAME, "sh", *pair] for pair in zip(payloads, files)]
        bench.check("gzip reads them back", not any(map(subprocess.call, checks)))


if __name__ == "__main__":
    main()
