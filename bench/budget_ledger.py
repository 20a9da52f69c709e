#!/usr/bin/env python3
"""The shared budget under strain: 500 launchers that wait, and 100 kills at random."""

import os
import random
import subprocess
import sys
import time
from pathlib import Path

import frame
from support import memory, read_journal, write_tree


class Launchers:
    """Starts launchers, each in a session of its own, and ends those that are left."""

    def __init__(self, bench, name, jobs):
        self.bench, self.compiler = bench, bench.tool("g++")
        self.folder = bench.work / name
        self.journal = self.folder / "journal"
        write_tree(self.folder, {"journal": ""})
        os.mkfifo(self.folder / "gate.h")
        self.env = bench.environment(ARCHWAY_JOBS=jobs, ARCHWAY_JOURNAL=self.journal)
        self.bells = lambda: len(list(Path(self.env["ARCHWAY_RUNTIME_DIR"]).glob("bell-*")))
        self.started = []
        bench.callback(self.close)
        self.start("int first;\n").wait()  # the compiler is probed once

    def start(self, text):
        name = f"s{len(self.started)}.cc"
        write_tree(self.folder, {name: text})
        process = subprocess.Popen(
            [self.bench.program, self.compiler, "-c", name],
            cwd=self.folder,
            env=self.env,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        process.source, process.blows = name, 0
        self.started.append(process)
        return process

    def hold(self, slots):
        """Fills the slots with compiles that stop at a named pipe. False if some got none."""
        holders = [self.start('#include "gate.h"\n') for _ in range(slots)]
        return wait_for(lambda: all(memory.named(h.pid, "cc1plus") for h in holders))

    def release(self):
        pipe = os.open(self.folder / "gate.h", os.O_RDWR)
        (self.folder / "empty").touch()
        (self.folder / "empty").replace(self.folder / "gate.h")
        os.close(pipe)

    def close(self):
        for process in self.started:
            process.kill()
            process.wait()


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def waiting(bench, count, seconds):
    cores = frame.core_count()
    launchers = Launchers(bench, "waiting", cores)
    if not launchers.hold(cores):
        sys.exit("the compiles that hold the slots never started")
    waiters = [launchers.start(f"int v{i};\n") for i in range(count)]
    wait_for(lambda: launchers.bells() == count + cores)
    time.sleep(1)

    def spent():
        return sum(memory.cpu_seconds(process.pid) for process in launchers.started)

    before = spent()
    time.sleep(seconds)
    figure = f"CPU of {count} waiting launchers and those they wait for"
    bench.ratio(figure, spent() - before, "one core", seconds, at_most=0.02)

    # Newcomers keep arriving, and mustn't push the first ones back.
    launchers.release()
    late = []
    deadline = time.monotonic() + 120
    while any(waiter.poll() is None for waiter in waiters) and time.monotonic() < deadline:
        late = [process for process in late if process.poll() is None]
        late += [
            launchers.start(f"int late{len(launchers.started)};\n") for _ in range(8 - len(late))
        ]
        time.sleep(0.02)
    served = sum(waiter.poll() == 0 for waiter in waiters)
    bench.check("no launcher starved while others kept coming", served == count, f"{served} served")
    launchers.close()


def killing(bench, kills):
    cores = frame.core_count()
    launchers = Launchers(bench, "killing", cores)
    choice = random.Random(1)
    spared, compilers_killed, launchers_killed = [], 0, 0
    while compilers_killed + launchers_killed < kills:
        running = [process for process in spared if process.poll() is None]
        for _ in range(2 * cores - len(running)):
            spared.append(launchers.start(memory.heavy_cpp(f"f{len(launchers.started)}", 0)))
            running.append(spared[-1])
        time.sleep(choice.uniform(0, 0.08))
        process = choice.choice(running)
        compilers = memory.named(process.pid, "cc1plus", "g++", "as")
        if choice.random() < 0.15:
            process.kill()
            spared.remove(process)
            launchers_killed += 1
        elif compilers and process.blows < 3:
            process.blows += 1
            compilers_killed += memory.kill(choice.choice(compilers))
    ended = wait_for(lambda: all(process.poll() is not None for process in spared))
    detail = f"{compilers_killed} compilers and {launchers_killed} launchers killed"
    bench.check("no hang", ended, detail)
    bench.check("every launcher that was spared succeeded", all(p.poll() == 0 for p in spared))
    attempts = {Path(event.unit).name: event.attempts for event in read_journal(launchers.journal)}
    cheap = all(attempts.get(p.source, 0) in range(1, 2 + p.blows) for p in spared)
    bench.check("a killed compiler cost only a retry", cheap)
    bench.check("no slot was lost", launchers.hold(cores))
    launchers.close()


def main():
    parser = frame.parser(__doc__)
    parser.add_argument("--launchers", type=int, default=500)
    parser.add_argument("--seconds", type=float, default=10, help="for which they wait")
    parser.add_argument("--kills", type=int, default=100)
    options = parser.parse_args()
    with frame.Bench(options) as bench:
        waiting(bench, options.launchers, options.seconds)
        killing(bench, options.kills)


if __name__ == "__main__":
    main()
