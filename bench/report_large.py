#!/usr/bin/env python3
"""`archway report` on a journal of 50,000 steps, beside Python only parsing that journal."""

import gzip
import json
import sys

import frame
from support.journals import large_build

LIMIT_SECONDS = 2
PARSE = "import json; [json.loads(line) for line in open('journal.jsonl')]"
FORMS = {
    "summary": [],
    "page": ["--html=report.html"],
    "gzipped trace": ["--trace=trace.json.gz"],
    "all at once": ["--html=report.html", "--trace=trace.json.gz", "--json"],
}


def main():
    parser = frame.parser(__doc__)
    parser.add_argument("--steps", type=int, default=50_000, help="default: 50000")
    parser.add_argument("--runs", type=int, default=5, help="default: 5")
    options = parser.parse_args()
    with frame.Bench(options) as bench:
        journal = large_build(options.steps)
        journal.write(bench.work / "journal.jsonl")
        report, env = [bench.program, "report", "journal.jsonl"], bench.environment()

        def wall(command):
            runs = (frame.measure(command, bench.work, env) for _ in range(options.runs))
            return frame.median(runs).wall

        walls = {name: wall([*report, *flags]) for name, flags in FORMS.items()}
        parsing = wall([sys.executable, "-c", PARSE])
        bench.ratio("summary", walls["summary"], "Python's json", parsing)
        for name, seconds in walls.items():
            figure = f"{name}, {len(journal.events)} steps"
            bench.ratio(figure, seconds, "the limit", LIMIT_SECONDS, at_most=1)

        summary = json.loads(frame.measure([*report, "--json"], bench.work, env).output)
        commands = [event for event in journal.events if event.get("executed")]
        cpu = sum(event["cpu_seconds"] for event in commands)
        bench.check("the CPU time is the journal's", abs(summary["cpu_seconds"] - cpu) < 1e-3)
        trace = json.loads(gzip.decompress((bench.work / "trace.json.gz").read_bytes()))
        spans = sum(event["ph"] == "X" for event in trace["traceEvents"])
        expected = len(journal.events) + len(summary["critical_path"]["steps"])
        bench.check("the trace has every step, and the critical path", spans == expected)


if __name__ == "__main__":
    main()
