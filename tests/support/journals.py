"""Journals written by hand, whose right report is known, and reading their traces."""

import heapq
import json
import random
from pathlib import Path

CLOCK, TIME = 5000.0, 1.7e9
GB = 1 << 30


class Journal:
    """Times are in seconds since the build began. Each step that is added returns its id."""

    def __init__(self, cores=2, memory=16 * GB):
        self.budget = dict(cores=1, budget_cores=cores, budget_memory=memory)
        self.events = []

    def step(self, kind, unit, start, end, **fields):
        event = dict(kind=kind, unit=unit, variant="gpu", outcome="ran", id=len(self.events) + 1)
        self.events.append(event | dict(start=CLOCK + start, wall_seconds=end - start) | fields)
        return event["id"]

    def command(self, kind, unit, start, end, memory=GB, **fields):
        usage = dict(cpu_seconds=end - start, peak_memory=memory, claimed_memory=memory)
        ran = dict(executed=True, attempts=1) | usage | self.budget
        return self.step(kind, unit, start, end, **ran | fields)

    def write(self, path):
        lines = [dict(journal=1, start=CLOCK, time=TIME), *self.events]
        Path(path).write_text("".join(json.dumps(line) + "\n" for line in lines))
        return path


def large_build(steps, cores=64, archs=(70, 75, 80, 86, 89, 90, 120)):
    """CUDA files, each in the parts that nvcc has, and one link. It has at least `steps` events."""
    journal, dice, wholes = Journal(cores, 128 * GB), random.Random(1), []
    free = [0.0] * cores

    def run(kind, seconds, after, **fields):
        ready = max((ends[earlier] for earlier in after), default=0)
        start = max(heapq.heappop(free), ready)
        heapq.heappush(free, start + seconds)
        fields |= dict(needs=after, queued_seconds=start - ready, cache_bytes=dice.getrandbits(18))
        memory = int(GB * (0.1 + min(seconds, 60) / 25))
        step = journal.command(kind, unit, start, start + seconds, memory, nested=True, **fields)
        ends[step] = start + seconds
        return step

    while len(journal.events) < steps:
        unit, weight = f"csrc/part{len(wholes) // 50}/kernel{len(wholes)}.cu", dice.expovariate(0.1)
        ends, first, cubins = {}, len(journal.events), []
        for arch in archs:
            ptx = run("cicc", weight * dice.uniform(0.7, 1.3), [], arch=f"compute_{arch}")
            size = dice.getrandbits(19)
            cubins.append(run("ptxas", weight / 3, [ptx], arch=f"sm_{arch}", output_bytes=size))
        host = run("host-compile", 1 + weight / 4, cubins)
        parts = journal.events[first:]
        cost = dict(cpu_seconds=sum(part["cpu_seconds"] for part in parts), level="miss")
        start = parts[0]["start"] - CLOCK
        wholes.append(journal.step("compile", unit, start, ends[host], needs=[host], **cost))
        for part in parts:
            part["root"] = wholes[-1]
    journal.command("link", "libkernels.so", max(free), max(free) + 40, needs=wholes)
    return journal


def trace_tracks(path):
    """A Chrome trace's spans by track, in the order of time. No two in a lane may overlap."""
    events = json.loads(Path(path).read_text())["traceEvents"]
    names = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
    tracks, free = {}, {}
    for span in sorted((e for e in events if e["ph"] == "X"), key=lambda e: (e["ts"], e["dur"])):
        lane = span["pid"], span["tid"]
        assert span["ts"] >= free.get(lane, 0) - 1, span  # each end is rounded to a microsecond
        free[lane] = span["ts"] + span["dur"]
        tracks.setdefault(names[span["pid"]], []).append(span)
    return tracks
