"""`per: platform`, `payloads:` and `external:`."""

import shutil
import sys

import pytest

from support.packages import check_wheel, library, make_wheel
from support.projects import PLATFORM, files_under, index, journal

MANIFEST = """
    variants: {a: {}, b: {}}
    targets:
      runner: {kind: program, sources: [runner.c], defines: ['NAME="${variant}"']}
      main:
        kind: command
        per: platform
        inputs: [main]
        outputs: [main]
"""
RUNNER = "#include <stdio.h>\nint main(void) { puts(NAME %s); }\n"
JOIN = """#!/bin/sh
cd "$1" && cat variants.json */*.gz > ../main
"""
EMBEDDER = """
    package main

    import ("compress/gzip"; "embed"; "io"; "os")

    //go:embed payloads
    var payloads embed.FS

    func main() {
        file, _ := payloads.Open("payloads/" + os.Args[1] + ".gz")
        reader, _ := gzip.NewReader(file)
        reader.Multistream(false)
        if _, problem := io.Copy(os.Stdout, reader); problem != nil {
            panic(problem)
        }
    }
"""


def manifest(*lines):
    return MANIFEST + "".join(f"        {line}\n" for line in lines)


@pytest.fixture
def project(tree):
    text = manifest("payloads: ${out}/p", 'run: [main/join, "${out}/p"]')
    return tree({"archway.yaml": text, "runner.c": RUNNER % "", "main/join": JOIN})


def steps(root):
    return [e.kind for e in journal(root).where(outcome="ran") if e.kind in ("payloads", "run")]


def test_go_embeds_and_reads_the_payloads(archway, go, tree, tmp_path):
    run = 'run: [go, build, -buildvcs=false, -o, "${out}/main", ./main]'
    big = "char big[3 << 20] = {1};\n"  # several pieces
    tree({"archway.yaml": manifest("copy: true", "payloads: main/payloads", run)})
    tree({"runner.c": big + RUNNER % "", "main/main.go": EMBEDDER, "go.mod": "module m\ngo 1.16\n"})
    archway("build")
    assert files_under(tmp_path / "main") == ["main.go"]
    with open(tmp_path / "unpacked", "wb") as out:
        archway.plain(tmp_path / PLATFORM / "main", "b/runner", stdout=out)
    archway.plain("cmp", "unpacked", PLATFORM / "b/runner")


def test_it_follows_the_variants_and_packs_only_when_they_change(archway, project, tree):
    main = project / PLATFORM / "main"
    archway("build")
    assert steps(project) == ["payloads", "run"]
    assert [variant["name"] for variant in index(project)["variants"]] == ["a", "b"]
    assert index(project)["common"]["files"] == ["main"]
    first = main.read_bytes()
    assert b'"b/runner"' in first
    assert "up to date" in archway("build", "--dry-run").stderr
    assert "up to date" in archway("build").stderr

    tree({"main/join": JOIN + "# changed\n"})
    archway("build")
    assert steps(project) == ["run"] and main.read_bytes() == first

    tree({"runner.c": RUNNER % '"!"'})
    assert "main/join" in archway("build", "--dry-run").stdout
    archway("build", "a")
    assert main.read_bytes() == first
    archway("build", "common-linux-amd64")
    assert steps(project) == ["payloads", "run"] and main.read_bytes() != first

    tree({"archway.yaml": (project / "archway.yaml").read_text().replace(", b: {}", "")})
    archway("build")
    assert b"b/runner" not in main.read_bytes()
    archway("clean")
    assert not files_under(project / "dist")


def test_it_is_not_built_without_its_variants(archway, project, tree):
    assert "no variant to embed" in archway("build", "--skip=a,b").stderr
    tree({"runner.c": "broken"})
    archway("build", "-k", status=1)
    assert not (project / PLATFORM / "main").exists()


def test_a_program_for_each_platform(archway, tool, tree, tmp_path):
    tool("aarch64-linux-gnu-gcc")
    text = """
        variants: {a: {}, b: {}, c: {platform: linux-arm64}}
        targets:
          lib: {kind: shared, sources: [lib.c], per: platform}
          app: {kind: program, sources: [app.c], per: platform, needs: [lib], output: bin/}
    """
    tree({"archway.yaml": text, "lib.c": "int f(void) { return 7; }"})
    tree({"app.c": "int f(void); int main(void) { return f(); }"})
    archway("build")
    names = ["bin/app", "liblib.so", "variants.idx", "variants.json"]
    for platform in "linux-amd64", "linux-arm64":
        assert set(names) <= set(files_under(tmp_path / "dist" / platform))
    archway.plain(tmp_path / PLATFORM / "bin/app", status=7)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("per: platform", "per: variant", 'add "per: platform"'),
        ("per: platform", "per: platfrom", 'did you mean "platform"'),
        ("inputs: [main]", "needs: [runner]", "can't need runner"),
        ("payloads: ${out}/p", "payloads: main", "copy: true"),
        ("payloads: ${out}/p", "payloads: ${out}/../../..", "can't go to"),
        ("b: {}", "common-linux-amd64: {}", "rename this variant"),
    ],
)
def test_mistakes(archway, project, old, new, message):
    path = project / "archway.yaml"
    path.write_text(path.read_text().replace(old, new))
    assert message in archway("build", status=2).stderr


SETUP = """
    from importlib.metadata import distribution
    from setuptools import Extension, setup
    folders = [str(distribution(p).locate_file(p + "/lib")) for p in ("torch", "other")]
    core = Extension("core", ["core.c"], library_dirs=folders, libraries=["c10", "other"])
    setup(name="demo", version="1", ext_modules=[core])
"""


def test_external_packages_are_pinned_as_they_were_built(
    archway, offline_index, uv, tree, tmp_path
):
    shutil.copytree(offline_index, tmp_path / "index")
    for package, name in {"torch-2.9.1+cu128": "c10", "other-3": "other"}.items():
        shared = library(tmp_path / "libraries", f"lib{name}.so", f"int {name};")
        make_wheel(
            tmp_path / "index", {f"{package.split('-')[0]}/lib/{shared.name}": shared}, package
        )
    text = f"""
        targets:
          demo:
            kind: wheel
            source: package
            python: {sys.executable}
            installer: uv
            index: index
            build_requires: [torch, other]
            external: [other]
    """
    source = "extern int c10, other; int f(void) { return c10 + other; }"
    tree({"archway.yaml": text, "package/setup.py": SETUP, "package/core.c": source})
    archway("build", env={"PATH": f"{archway.env['PATH']}:{uv.parent}"})
    assert index(tmp_path)["variants"][0]["external"] == ["other==3", "torch==2.9.1"]
    wheel = tmp_path / archway("package", "--format=wheel").stdout.strip()
    assert check_wheel(wheel).get_all("Requires-Dist") == ["other==3", "torch==2.9.1"]
