"""Whether `archway inspect` foretells which of many differently built programs launch."""

from __future__ import annotations

import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from gpu_check.builds import NO_JIT
from gpu_check.machine import Gpu, Toolkit
from gpu_check.session import LAUNCH_SECONDS, SOURCES, Row, Session, expect

NO_CODE = 3  # the probe's exit code
FEWEST = 8
OUTCOMES = {"native": "native", "jit": "jit", "no": "no", "partly": "no", "driver_too_old": "no"}


@dataclass(frozen=True)
class Probe:
    images: str  # "sm_80 compute_80"
    flags: str = ""
    second: str = ""  # the images of a second unit

    def title(self) -> str:
        words = " ".join(filter(None, [self.images, self.flags]))
        return f"`{words}`" + (f", and a unit with `{self.second}`" if self.second else "")


def choose_probes(gpu: Gpu, toolkit: Toolkit) -> list[Probe]:
    own, older, later = gpu.arch, toolkit.older(gpu), toolkit.later(gpu)
    unfit = (older or later)[-1]
    siblings = [arch for arch in toolkit.plain_archs() if arch // 10 == own // 10 and arch != own]
    special = [arch for arch in ("90a", f"{own}a", "100a", "100f") if arch in toolkit.archs]
    probes = [
        Probe(f"sm_{own}"),
        Probe(f"compute_{own}"),
        *(Probe(f"sm_{arch}") for arch in [*older[-1:], *siblings, *later[:1], *special]),
        *(Probe(f"compute_{arch}") for arch in [*older[:1], *later[:1], *special[:1]]),
        *(Probe(f"sm_{arch} compute_{arch}") for arch in older[-1:]),
        Probe(" ".join(f"sm_{arch}" for arch in [*older[:1], *later[-1:]])),
        Probe(f"sm_{unfit} sm_{own} compute_{own}", "-Xfatbin=-compress-all"),
        Probe(f"sm_{own}", second=f"sm_{unfit}"),
        Probe(f"sm_{own}", second=f"compute_{own}"),
        Probe(f"sm_{own}", "-rdc=true"),
        Probe(f"sm_{unfit}", "-rdc=true"),
        Probe(f"sm_{unfit} compute_{unfit}", "-rdc=true"),
    ]
    return list(dict.fromkeys(probes))


def gencode(images: str) -> list[str]:
    return [f"-gencode=arch=compute_{name.split('_')[1]},code={name}" for name in images.split()]


def build(session: Session, toolkit: Toolkit, probe: Probe, program: Path) -> None:
    """With plain nvcc, since the subject here is how any binary is read."""
    root = toolkit.nvcc.resolve().parents[1]
    nvcc = [str(toolkit.nvcc), f"-ccbin={toolkit.host_compiler}", *probe.flags.split()]
    inputs = [str(SOURCES / "probe.cu"), f"-L{root / 'lib'}"]  # pip's layout has no lib64
    if probe.second:
        second = f"{program}-second.o"
        session.run(*nvcc, *gencode(probe.second), "-c", SOURCES / "second.cu", "-o", second)
        inputs += ["-DWITH_SECOND", second]
    session.run(*nvcc, *gencode(probe.images), *inputs, "-o", program)


def predict(session: Session, gpu: Gpu, program: Path) -> str:
    question = ["inspect", str(program), f"--driver={gpu.cuda}", f"--require={gpu.arch}"]
    done = session.archway(*question, "--json", check=False)
    gpus = json.loads(done.stdout)["gpus"]
    [runs] = [str(entry["runs"]) for entry in gpus if entry["architecture"] == str(gpu.arch)]
    expect((done.returncode == 0) == (runs in ("native", "jit")), f"--require disputes {runs}")
    return runs


def observe(session: Session, program: Path) -> tuple[str, str]:
    """It ran natively if it also launches while the driver may not compile PTX."""
    free = session.run(program, check=False, seconds=LAUNCH_SECONDS)
    said = free.stdout.strip()
    expect(free.returncode in (0, NO_CODE), f"exit {free.returncode}: {said}")
    if free.returncode:
        return "no", f"doesn't launch ({said})"
    strict = session.run(program, env=NO_JIT, check=False, seconds=LAUNCH_SECONDS)
    expect(strict.returncode in (0, NO_CODE), f"without JIT: {strict.stdout.strip()}")
    if strict.returncode:
        return "jit", f"launches only with JIT ({said})"
    return "native", f"launches without JIT ({said})"


def check_predictions(session: Session, gpu: Gpu, toolkit: Toolkit) -> list[Row]:
    predicted: list[str] = []

    def check(number: int, probe: Probe) -> Row:
        rows: list[Row] = []
        with session.check(rows, f"`inspect` on {probe.title()}") as seen:
            program = session.work / f"probe-{number}"
            build(session, toolkit, probe, program)
            runs = predict(session, gpu, program)
            seen.append(f"predicts `{runs}`")
            if runs in OUTCOMES:  # not_guaranteed allows either
                predicted.append(OUTCOMES[runs])
            if gpu.real:
                outcome, account = observe(session, program)
                seen.append(account)
                expect(OUTCOMES.get(runs, outcome) == outcome, "the prediction is wrong")
        return rows[0]

    probes = choose_probes(gpu, toolkit)
    with ThreadPoolExecutor(max(1, len(os.sched_getaffinity(0)) // 2)) as pool:
        rows = list(pool.map(check, range(len(probes)), probes))
    with session.check(rows, f"At least {FEWEST} predictions, for and against") as seen:
        seen.append(", ".join(f"{predicted.count(k)} `{k}`" for k in ("native", "jit", "no")))
        expect(len(predicted) >= FEWEST and {"native", "no"} <= set(predicted), "too few")
    return rows
