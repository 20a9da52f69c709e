"""Manifests as people write them, and paths that a shell, Make or a page would misread."""

import json

import pytest

from support.projects import PLATFORM, files_under, journal, output_of

CLEAN = """\
name: café
variants:
  %s
targets:
  one: {kind: program, sources: [main.c, é.c], defines: [A=1], link: [m, dl]}
  two: {kind: program, sources: [main.c, é.c], defines: [A=1], link: [m, dl]}
"""
MESSY = """\
---
x-program: &program   # both are alike
    kind: Program
    sources: main.c é.c
    defines: {A: 1}
\t
name: 'café'
variants:
    %s
targets:
    one: {<<: *program, link: -lm -ldl}
    two:
        <<: [*program]
        link:
        - m
        - dl"""


def plan(archway, tree, manifest):
    tree({"archway.yaml": manifest, "main.c": "", "é.c": "", "k.cu": ""})
    return archway("build", "--dry-run", "--require-all").stdout


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_messy_manifest_gives_the_same_build(archway, tree, encoding):
    clean = plan(archway, tree, CLEAN % "v: {cpu: [sse4.2, avx2, fma]}")
    messy = MESSY % "v:\n        cpu: FMA; AVX2, sse4_2"
    assert "-mavx2" in clean and "é.c" in clean
    assert plan(archway, tree, messy.replace("\n", "\r\n").encode(encoding)) == clean


@pytest.mark.long
@pytest.mark.parametrize(
    ("toolkit", "flag", "spellings"),
    [
        ("cuda", "sm_80", ["80 90+PTX", "'sm_80, SM_90+ptx'", "9.0+PTX;8.0", "[8.0, 90+PTX, 80]"]),
        ("rocm", "gfx90a", ["gfx900 gfx90a", "'GFX90A, gfx900'", "gfx900;Gfx90a"]),
    ],
)
def test_each_spelling_of_archs_gives_the_same_build(archway, tree, tool, toolkit, flag, spellings):
    tool("nvcc-13.0" if toolkit == "cuda" else "hipcc")
    manifest = f"variants: {{v: {{{toolkit}: any, archs: %s}}}}\n"
    manifest += f"targets: {{k: {{kind: shared, {toolkit}: {{sources: k.cu}}}}}}\n"
    (only,) = {plan(archway, tree, manifest % archs) for archs in spellings}
    assert flag in only


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("archway.yaml", "targets:\n\ta: {}\n", "2:1: YAML doesn't allow tabs"),
        ("archway.yaml", "name: a\nname: b\n", '2:1: "name" is given twice, first on line 1'),
        ("archway.yaml", "name: café\n".encode("cp1252"), "1:10: this isn't UTF-8 text"),
        ("archway.yml", CLEAN % "cpu:", "rename archway.yml to archway.yaml"),
        ("main.c", "", '"archway init" writes one'),
    ],
)
def test_what_cannot_be_read_is_named(archway, tree, name, text, cause):
    tree({name: text})
    assert cause in archway("build", status=2).stderr


# A shell that ran one of these would make the file "ran".
FOLDERS = ["sp ace", "it's", 'say "so"', "#1", "-dash", "日本 ру", "a;>ran", "$(>ran)", "`>ran`"]


def odd_project(tree, root, source, settings, variant):
    """A program that prints the sum of a number from a header in each folder."""
    numbers = range(len(FOLDERS))
    text = "".join(f"#include <{n}.h>\n" for n in numbers) + "#include <stdio.h>\n"
    text += f'int main(void) {{ printf("%d", {"+".join(f"N{n}" for n in numbers)}); }}\n'
    target = {"kind": "program", "include": [f"./{name}" for name in FOLDERS], **settings}
    manifest = {"name": "odd", "variants": {"v": variant}, "targets": {"app": target}}
    text += "__global__ void k() {}\n" * source.endswith(".cu")
    files = {f"{FOLDERS[n]}/{n}.h": f"#define N{n} 1\n" for n in numbers}
    return tree({**files, source: text, "archway.yaml": json.dumps(manifest)}, root)


def check_edits(archway, tree, root, edited):
    archway.cwd = root
    archway("build")
    assert output_of(root, "v") == str(len(FOLDERS))
    for count, n in enumerate(edited, 1):
        tree({f"{FOLDERS[n]}/{n}.h": f"#define N{n} 2\n"}, root)
        archway("build")
        assert output_of(root, "v") == str(len(FOLDERS) + count), FOLDERS[n]
        assert f"{FOLDERS[n]}/{n}.h" in archway("explain").stdout
    archway("report", "--html", "report.html", "--trace", "trace.json")
    (source,) = {event.unit for event in journal(root).where(kind="compile")}
    assert json.dumps(source)[1:-1] in json.dumps(json.loads((root / "trace.json").read_text()))
    assert json.dumps(source)[1:-1] in json.dumps(archway("report", "--json").json())
    assert "ran" not in files_under(root) and (root / PLATFORM / "v/app").is_file()


def test_odd_paths_through_depfiles(archway, tree):
    source = "-a b/'é' \"$(>ran)\" #.c"
    root = odd_project(tree, '-my "$HOME" `>ran` it\'s #日', source, {"sources": [source]}, {})
    check_edits(archway, tree, root, range(len(FOLDERS)))


@pytest.mark.long
def test_odd_paths_through_nvccs_plan(archway, tree, nvcc):
    source = "-a b/it's é #;.cu"
    variant = {"cuda": "13", "archs": "80"}
    root = odd_project(tree, "-my it's #日", source, {"sources": [source]}, variant)
    check_edits(archway, tree, root, [2, 3, 7])
