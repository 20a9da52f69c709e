"""examples/runners, built in each way that Archway can come by an object, and run."""

from __future__ import annotations

import json
import os
import re
import shutil
from collections import Counter
from pathlib import Path

from gpu_check.machine import Gpu, Toolkit, version_of
from gpu_check.session import LAUNCH_SECONDS, REPOSITORY, SOURCES, Done, Row, Session, expect

ALL_RIGHT = ["matmul ok", "softmax ok", "sum ok"]
NO_DEVICE = 77
NO_JIT = {"CUDA_DISABLE_PTX_JIT": "1"}
HEADER = "src/cuda/device.cuh"
MARK = "added by the edit to the header"
# It moves every line, and leaves a trace in the host code.
HOST_EDIT = f"""#pragma once

int declared_only(int);
inline __attribute__((used)) const char *host_only()
{{
    return "{MARK}";
}}
"""


class Project:
    """A copy of the example with a cache of its own, whose CUDA variant covers the GPU."""

    def __init__(self, session: Session, name: str, cuda: str, archs: str | None) -> None:
        self.session, self.root = session, session.work / name
        self.cache = session.work / f"{name}-cache"
        outputs = shutil.ignore_patterns("dist", ".archway")
        shutil.copytree(REPOSITORY / "examples/runners", self.root, ignore=outputs)
        self.variant = "cuda_v12" if version_of(cuda)[0] == 12 else "cuda_v13"
        self.settings = {f"variants.cuda_v{major}": "" for major in (12, 13)}
        del self.settings[f"variants.{self.variant}"]
        self.settings[f"variants.{self.variant}.cuda"] = cuda
        if archs:
            self.settings[f"variants.{self.variant}.archs"] = archs

    @property
    def dist(self) -> Path:
        return self.root / "dist"

    def output(self, name: str, variant: str | None = None) -> Path:
        return only(self.dist, f"*/{variant or self.variant}/{name}")

    def edit(self, name: str, old: str, new: str) -> None:
        text = (self.root / name).read_text()
        expect(old in text, f"{name} no longer has {old!r}")
        (self.root / name).write_text(text.replace(old, new))

    def move(self) -> None:
        """Only the sources and the cache remain."""
        shutil.rmtree(self.root / ".archway")
        shutil.rmtree(self.dist)
        self.root = self.root.rename(f"{self.root}-moved")

    def archway(self, *arguments: str | Path) -> Done:
        # The example's kernels are too light to be given a fingerprint unasked.
        env = {"ARCHWAY_CACHE": str(self.cache), "ARCHWAY_FINGERPRINT": "always"}
        return self.session.archway(arguments[0], "-C", self.root, *arguments[1:], env=env)

    def build(self, *variants: str) -> None:
        settings = [f"--set={key}={value}" for key, value in self.settings.items()]
        self.archway("build", "--require-all", *settings, *variants)

    def expect_served(self, level: str, count: int | None = None) -> str:
        """By the journal, this is how the last build came by the variant's CUDA objects."""
        text = (self.root / ".archway/journal.jsonl").read_text()
        events = [json.loads(line) for line in text.splitlines()]
        own = [event for event in events if event.get("variant") == self.variant]
        units = [e for e in own if e.get("level") and e["unit"].endswith(".cu")]
        levels = Counter(event["level"] for event in units)
        started = Counter(event["kind"] for event in own if event.get("executed"))
        self.session.log(f"journal of {self.root.name}: {dict(levels)}, started {dict(started)}\n")
        wanted = {level: count or len(list(self.root.glob("src/cuda/*.cu")))}
        optimised = started["cicc"] + started["ptxas"]
        sound = levels == wanted and bool(optimised) == (level == "miss")
        if not sound:
            self.session.log(text)
        expect(sound, f"wanted {wanted}, got {dict(levels)} with {optimised} runs of cicc, ptxas")
        return f"{wanted[level]} × `{level}`, {optimised} runs of cicc and ptxas"


def only(folder: Path, pattern: str) -> Path:
    found = list(folder.glob(pattern))
    expect(len(found) == 1, f"{folder} has {len(found)} of {pattern}")
    return found[0]


def launch(
    session: Session,
    gpu: Gpu,
    *command: str | Path,
    env: dict[str, str] | None = None,
    verdicts: list[str] = ALL_RIGHT,
) -> str:
    """Starts a GPU runner, which compares each kernel's results with loops on the CPU."""
    hidden = {} if gpu.real else {"CUDA_VISIBLE_DEVICES": ""}
    done = session.run(*command, env=(env or {}) | hidden, check=False, seconds=LAUNCH_SECONDS)
    said = f"exit {done.returncode}: {' / '.join((done.stdout + done.stderr).splitlines())}"
    if not gpu.real:
        expect(done.returncode == NO_DEVICE and "no GPU" in done.stderr, said)
        return "starts, and finds no GPU"
    lines = [" ".join(line.split(":")[0].split()) for line in done.stdout.splitlines()]
    status = 0 if verdicts == ALL_RIGHT else 1
    expect((done.returncode, lines) == (status, [f"running on {gpu.name}", *verdicts]), said)
    return ", ".join(verdicts)


def launch_bundle(
    session: Session, gpu: Gpu, runner: Path, bundle: Path, names: list[str], decoys: list[Path]
) -> list[str]:
    """Also reads from the loader's own log where those libraries came from."""
    log = bundle.with_name(f"{bundle.name}-loader")
    path = [*map(str, decoys), *filter(None, session.env.get("LD_LIBRARY_PATH", "").split(":"))]
    env = {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(log), "LD_LIBRARY_PATH": ":".join(path)}
    verdict = launch(session, gpu, runner, env=env)
    text = "".join(file.read_text(errors="replace") for file in log.parent.glob(f"{log.name}.*"))
    loaded = {Path(found).resolve() for found in re.findall(r"calling init: (/.*)", text)}
    session.log("loaded:\n" + "".join(f"  {file}\n" for file in sorted(loaded)))
    for name in names:
        copies = [file for file in loaded if file.name.startswith(f"{name}.so")]
        expect(len(copies) == 1 and bundle in copies[0].parents, f"{name} came from {copies}")
    return [f"{' and '.join(names)} loaded from the bundle", verdict]


def check_rebuilds(project: Project, gpu: Gpu, rows: list[Row], title: str) -> None:
    """After a cold build. The driver may not fall back on PTX, so each cubin has to be right."""
    session = project.session

    def build_and_launch(level: str) -> list[str]:
        project.build(project.variant)
        served = project.expect_served(level)
        return [served, launch(session, gpu, project.output("runner"), env=NO_JIT)]

    with session.check(rows, f"{title}: fingerprint hits after a header edit") as seen:
        project.edit(HEADER, "#pragma once\n", HOST_EDIT)
        seen += build_and_launch("fingerprint")
        expect(MARK.encode() in project.output("libkernels.so").read_bytes(), "the edit is lost")
    with session.check(rows, f"{title}: whole-object hits in another folder") as seen:
        project.move()
        seen += build_and_launch("object")
    with session.check(rows, f"{title}: a fault put into a kernel is noticed") as seen:
        project.edit("src/cuda/softmax.cu", "row[i] /= sum;", "row[i] /= sum * 1.001f;")
        project.build(project.variant)
        seen.append(project.expect_served("miss", 1))
        verdicts = ["matmul ok", "softmax WRONG", "sum ok"]
        seen.append(launch(session, gpu, project.output("runner"), verdicts=verdicts))


def select(session: Session, gpu: Gpu, dist: Path, visible: str | None = None) -> str:
    env = {} if visible is None else {"CUDA_VISIBLE_DEVICES": visible}
    described = f"--machine=cpu=x86-64-v3 gpu={gpu.arch} driver={gpu.cuda}"
    machine = [] if gpu.real or visible is not None else [described]
    session.archway("select", dist, "-v", *machine, env=env, check=False)  # for the log
    return session.archway("select", dist, *machine, env=env).stdout.strip()


def expect_choice(chosen: str, wanted: str) -> str:
    expect(chosen == wanted, f"it took {chosen}, not {wanted}")
    return f"`{chosen}`"


def best_cpu_variant(project: Project) -> str:
    for name in "cpu_avx2", "cpu":
        runners = list(project.dist.glob(f"*/{name}/runner"))
        if runners and not project.session.run(runners[0], check=False).returncode:
            return name
    return "a CPU variant that works"


def check_choices(project: Project, gpu: Gpu, toolkit: Toolkit, rows: list[Row]) -> None:
    session, dist = project.session, project.dist
    with session.check(rows, "`select` takes native code, and runs it") as seen:
        seen.append(expect_choice(select(session, gpu, dist), project.variant))
        seen.append("of " + ", ".join(sorted(f.parent.name for f in dist.glob("*/*/runner"))))
        if gpu.real:
            seen.append(launch(session, gpu, session.program, "select", dist, "--", "runner"))
    with session.check(rows, "The starter runs the best variant") as seen:
        starter = only(dist, "*/start")
        first = session.run(starter, env={"CUDA_VISIBLE_DEVICES": ""}).stdout.splitlines()[0]
        expect(first.startswith("running on CPU"), f"with the GPU hidden: {first}")
        seen.append("on the CPU with the GPU hidden")
        if gpu.real:
            seen.append(f"on the GPU: {launch(session, gpu, starter)}")
    if gpu.real:
        with session.check(rows, "`select` with the GPU named by its UUID") as seen:
            seen.append(expect_choice(select(session, gpu, dist, gpu.uuid), project.variant))
    with session.check(rows, "`select` with `CUDA_VISIBLE_DEVICES` empty, and `-1`") as seen:
        best = best_cpu_variant(project)
        seen += [expect_choice(select(session, gpu, dist, value), best) for value in ("", "-1")]
    with session.check(rows, "`select` once the native variant is removed") as seen:
        kept = project.settings
        project.settings = {key: kept[key] for key in kept if project.variant not in key}
        project.settings[f"variants.{project.variant}"] = ""
        try:
            project.build()
        finally:
            project.settings = kept
        can_jit = version_of(toolkit.version) <= version_of(gpu.cuda)
        wanted = "cuda_ptx" if can_jit else best_cpu_variant(project)
        seen.append(expect_choice(select(session, gpu, dist), wanted))
        if can_jit:
            seen.append(launch(session, gpu, project.output("runner", wanted)))


def with_neighbours(gpu: Gpu, toolkit: Toolkit) -> str:
    """Several architectures, so that an image filed under the wrong one would show."""
    archs = [*toolkit.older(gpu)[-1:], gpu.arch, *toolkit.later(gpu)[:1]]
    return " ".join(map(str, archs)) + "+PTX"


def check_example(session: Session, gpu: Gpu, toolkit: Toolkit) -> list[Row]:
    rows: list[Row] = []
    project = Project(session, "example", toolkit.version, with_neighbours(gpu, toolkit))
    older, later = toolkit.older(gpu), toolkit.later(gpu)
    rivals = {
        "cuda_ptx": f"compute_{(older or [gpu.arch])[-1]}",
        "cuda_unfit": f"{later[0]}+PTX" if later else str(older[-1]),
    }
    for name, archs in rivals.items():
        project.settings[f"variants.{name}"] = f"{{cuda: {toolkit.version}, archs: {archs}}}"
    with session.check(rows, "Example: cold objects") as seen:
        project.build(project.variant)
        seen.append(project.expect_served("miss"))
        seen.append(launch(session, gpu, project.output("runner"), env=NO_JIT))
    choices: list[Row] = []
    with session.check(choices, "The example's other variants build") as seen:
        project.settings["targets.start"] = "{kind: starter, starts: runner}"
        project.build()
        seen += [f"`{name}` for {archs}" for name, archs in rivals.items()]
    check_choices(project, gpu, toolkit, choices)
    del project.settings["targets.start"]
    check_rebuilds(project, gpu, rows, "Example")
    return choices + rows


def check_relocatable_code(session: Session, gpu: Gpu, toolkit: Toolkit) -> list[Row]:
    rows: list[Row] = []
    title = "Relocatable device code"
    project = Project(session, "rdc", toolkit.version, with_neighbours(gpu, toolkit))
    with session.check(rows, f"{title}: cold objects") as seen:
        project.settings["targets.kernels.rdc"] = "true"
        shutil.copy(SOURCES / "linked_exp.cu", project.root / "src/cuda")
        softmax, first = "src/cuda/softmax.cu", "constexpr int WARP"
        project.edit(softmax, "expf(", "linked_exp(")
        project.edit(softmax, first, f"__device__ float linked_exp(float x);\n{first}")
        project.build(project.variant)
        seen.append(project.expect_served("miss"))
        seen.append(launch(session, gpu, project.output("runner"), env=NO_JIT))
    check_rebuilds(project, gpu, rows, title)
    return rows


def check_cublas(session: Session, gpu: Gpu, toolkit: Toolkit) -> list[Row]:
    rows: list[Row] = []
    with session.check(rows, "A moved bundle with cuBLAS") as seen:
        project = Project(session, "cublas", toolkit.version, str(gpu.arch))
        project.settings["targets.kernels.cuda.link"] = "cublas"
        shutil.copy(SOURCES / "blas_matmul.cu", project.root / "src/cuda/matmul.cu")
        project.build(project.variant)
        bundle = project.dist.rename(session.work / "moved bundle")
        shutil.rmtree(project.root)
        root = toolkit.nvcc.resolve().parents[1]
        patterns = ["lib*/libcublas.so*", "lib/*/libcublas.so*"]
        decoys = sorted({file.parent for pattern in patterns for file in root.glob(pattern)})
        runner = only(bundle, f"*/{project.variant}/runner")
        seen += launch_bundle(session, gpu, runner, bundle, ["libcublas", "libcublasLt"], decoys)
        if decoys:
            seen.append("the toolkit's copies were on `LD_LIBRARY_PATH`")
    return rows


def make_bundle(session: Session, cuda: str, destination: Path) -> None:
    project = Project(session, "bundle", cuda, None)
    project.settings["targets.kernels.cuda.link"] = "cudart"  # so that a library has to travel
    project.build()
    archive = project.archway("package", "--compression=gzip").stdout.strip()
    shutil.copyfile(project.root / archive, destination)
    print(f"{destination}: {os.path.getsize(destination) / 1e6:.1f} MB")


def check_bundle(session: Session, gpu: Gpu, archive: Path) -> list[Row]:
    rows: list[Row] = []
    bundle = session.work / "from elsewhere"
    with session.check(rows, "A bundle that was built elsewhere runs") as seen:
        bundle.mkdir()
        session.run("tar", "-xzf", archive, "-C", bundle)
        variants = json.loads((bundle / "variants.json").read_text())["variants"]
        [variant] = [variant for variant in variants if variant["backend"] == "cuda"]
        seen.append(f"CUDA {variant['toolkit']}, for {' '.join(variant['archs'])}")
        runner = bundle / variant["name"] / "runner"
        seen += launch_bundle(session, gpu, runner, bundle, ["libcudart"], [])
    with session.check(rows, "`select` takes that bundle's GPU variant") as seen:
        seen.append(expect_choice(select(session, gpu, bundle), only(bundle, "cuda_v*").name))
    return rows
