"""The cache's own promises: checked when read, safe to share, bounded, and never in the way."""

import hashlib
import os
import random

import pytest


def entries(archway, section="*"):
    return sorted(archway.cache.glob(f"v1/{section}/??/*"))


def results_and_blobs(archway):
    return entries(archway, "results") + entries(archway, "blobs")


def bulky(seed):
    """A source whose object is 40 KB of noise."""
    return "char data[] = {" + ",".join(map(str, random.Random(seed).randbytes(40_000))) + "};\n"


def level(archway, source, **options):
    (found,) = archway("gcc", "-w", "-c", source, **options).events.levels()
    return found


def test_stats_count_and_zero(archway, tree):
    tree({"a.c": "int main(void) { return 0; }\n", "bad.c": "x\n"})
    assert [level(archway, "a.c") for _ in range(3)] == ["miss", "object", "object"]
    archway("gcc", "a.o")
    archway("gcc", "-c", "bad.c", status=1)
    stats = archway("cache", "stats", "--json").json()
    assert stats["version"] == 1
    assert {name: n for name, n in stats["compiles"].items() if n} == {
        "object": 2,
        "miss": 1,
        "plain": 1,
        "failed": 1,
    }
    assert (
        "hit: whole object                 2  40.0%" in archway("cache", "stats", "--zero").stdout
    )
    zeroed = archway("cache", "stats", "--json").json()
    assert not any(zeroed["compiles"].values())
    assert zeroed["size"] == stats["size"] > 0
    assert level(archway, "a.c") == "object"


@pytest.mark.parametrize("damage", ["flip", "cut", "empty", "swap", "remove"])
def test_a_damaged_file_costs_only_a_miss(archway, tree, tmp_path, damage):
    tree({"a.c": "int a = 1;\n", "b.c": "int b = 2;\n"})
    level(archway, "a.c")
    expected = (tmp_path / "a.o").read_bytes()
    needed = entries(archway)
    level(archway, "b.c")
    others = [path for path in entries(archway) if path not in needed]
    chance = random.Random(damage)
    for path in [*needed, archway.cache / "v1/counters"]:
        data = bytearray(path.read_bytes())
        data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
        twin = next((p for p in others if p.parent.parent == path.parent.parent), others[0])
        path.write_bytes(
            {"flip": data, "cut": data[: len(data) // 2], "swap": twin.read_bytes()}.get(
                damage, b""
            )
        )
        if damage == "remove":
            path.unlink()
        (tmp_path / "a.o").unlink()
        level(archway, "a.c")
        assert (tmp_path / "a.o").read_bytes() == expected
        assert level(archway, "a.c") == "object"


def test_verify_removes_damaged_files(archway, tree):
    tree({"a.c": "int a;\n"})
    level(archway, "a.c")
    assert archway("cache", "verify", "--json").json()["removed_files"] == 0
    damaged = results_and_blobs(archway)
    for path in damaged:
        path.write_bytes(path.read_bytes()[:-2] + b"??")
    assert archway("cache", "verify", "--json", status=1).json()["removed_files"] == len(damaged)
    assert not results_and_blobs(archway)


def test_the_least_recently_used_go_first(archway, tree):
    tree({f"{name}.c": bulky(name) for name in "abcd"})
    for name in "abc":
        level(archway, f"{name}.c")
    assert level(archway, "a.c") == "object"
    archway("cache", "trim", "--size", "110K")
    assert [level(archway, f"{name}.c") for name in "acb"] == ["object", "object", "miss"]

    archway.env["ARCHWAY_CACHE_SIZE"] = "150K"
    level(archway, "d.c")
    assert sum(path.stat().st_size for path in entries(archway)) <= 150 * 1024
    assert [level(archway, f"{name}.c") for name in "da"] == ["object", "miss"]


def test_a_build_larger_than_the_limit_is_told_the_size_it_needs(archway, tree):
    tree({f"{name}.c": bulky(name) for name in "abc"})
    tree({"archway.yaml": "flags: -w\ntargets: {data: {kind: static, sources: '*.c'}}\n"})
    said = archway("build", env={"ARCHWAY_CACHE_SIZE": "100K", "ARCHWAY_JOURNAL": None}).stderr
    assert "KB of cache and the limit is 100 KB" in said


def test_clear_leaves_what_is_not_archways(archway, tree):
    tree({"a.c": "int a;\n"})
    level(archway, "a.c")
    foreign = [archway.cache / "notes.txt", entries(archway)[0].with_name("notes.txt")]
    for path in foreign:
        path.write_text("mine")
    archway("cache", "clear")
    assert entries(archway, "[rbd]*") == foreign[1:]
    assert foreign[0].exists()
    assert level(archway, "a.c") == "miss"


def files_in(folder):
    return {str(p.relative_to(folder)) for p in folder.rglob("*") if p.is_symlink() or p.is_file()}


@pytest.fixture
def littered(archway, tree):
    """A cache with files of Archway's in every folder, and a stranger's beside them."""
    manifest = "targets: {a: {kind: static, sources: a.c, flags: '@rsp', remove_flags: -m64}}"
    tree({"a.c": "int a = 1;\n", "rsp": "-m64 -O1\n", "archway.yaml": manifest})
    archway("build")
    archway("run", "--", "true")
    made = []
    for value in (2, 1):
        tree({"k.c": f"int k = {value};\n"})
        archway("gcc", "-c", "k.c")
        made.append((archway.cwd / "k.o").read_bytes())
    plant(archway, made[1], made[0])
    archway("gcc", "-c", "k.c", env={"ARCHWAY_VERIFY": "1"}, status=1)
    ours = files_in(archway.cache)
    assert {"flags", "faults", "runs", "v1"} <= {name.split("/")[0] for name in ours}
    folders = {(archway.cache / name).parent for name in ours}
    for folder in folders:
        for name in "notes.txt", "mine.jsonl", ".archway-mine.tmp":
            (folder / name).write_text("mine")
    for name in files_in(archway.cache):
        os.utime(archway.cache / name, (0, 0))
    return files_in(archway.cache) - ours


@pytest.mark.parametrize("action", [["clear"], ["trim", "--size", "0"]])
def test_upkeep_covers_every_folder_and_only_archways_files(archway, littered, action):
    dead = archway.cache / "preload" / ("0" * 16) / "libarchway-preload.so"
    dead.parent.mkdir(parents=True)
    dead.symlink_to("gone")
    archway("run", "--", "true")
    assert archway("cache", *action, "--json").json()["size"] == 0
    left = files_in(archway.cache)
    assert littered <= left
    kept = ("v1/counters", "v1/trim.lock", "v1/costs/", *(["runs/"] if "trim" in action else []))
    assert not [name for name in left - littered if not name.startswith(kept)]


def test_flag_files_are_verified_and_spared_while_a_build_may_need_them(archway, littered):
    (copy,) = archway.cache.glob("flags/" + "?" * 32)
    archway("build")
    changed = copy.stat().st_ctime_ns
    archway("build")
    archway("cache", "trim", "--size", "0")
    assert copy.stat().st_ctime_ns == changed
    copy.write_text("-O0")
    assert archway("cache", "verify", "--json", status=1).json()["removed_files"] == 1
    assert not copy.exists()


def test_a_cache_that_cannot_be_written_fails_nothing(archway, tree, tmp_path):
    tree({"a.c": "int a;\n", "file": ""})
    env = {"ARCHWAY_CACHE": tmp_path / "file/cache", "ARCHWAY_JOURNAL": None}
    assert "can't write to the cache" in archway("gcc", "-c", "a.c", env=env).stderr
    assert (tmp_path / "a.o").exists()


def test_many_processes_share_a_cache_while_it_is_trimmed(archway, tree, tmp_path):
    tree({f"{n}.c": f"int value = {n};\n" for n in range(3)})
    for n in range(3):
        archway.plain("gcc", "-c", f"{n}.c")
    running = []
    for serial in range(24):
        running.append(archway.start("gcc", "-c", f"{serial % 3}.c", "-o", f"out{serial}.o"))
        if serial % 6 == 5:
            running.append(archway.start("cache", "trim", "--size", "8K"))
    assert [process.wait(120) for process in running] == [0] * len(running)
    for serial in range(24):
        expected = tmp_path / f"{serial % 3}.o"
        assert (tmp_path / f"out{serial}.o").read_bytes() == expected.read_bytes()
    assert sum(archway("cache", "stats", "--json").json()["compiles"].values()) == 24
    archway("cache", "verify")


def plant(archway, right, wrong):
    """Makes the cache answer with `wrong`'s content where it holds `right`'s."""

    def blob(content):
        name = hashlib.sha256(content).hexdigest()
        return archway.cache / "v1/blobs" / name[:2] / name[2:]

    blob(right).write_bytes(hashlib.sha256(right).digest() + blob(wrong).read_bytes()[32:])


@pytest.mark.parametrize("language", ["c", "cu"])
def test_verify_catches_a_planted_wrong_entry(archway, tree, tool, tmp_path, language):
    compiler = "gcc" if language == "c" else tool("nvcc-13.0")
    text = ("" if language == "c" else "__global__ ") + "void k(int *p) { *p = %d; }\n"
    command = (compiler, "-c", f"k.{language}")
    made = {}
    for value in (2, 1):
        tree({f"k.{language}": text % value})
        archway(*command)
        made[value] = (tmp_path / "k.o").read_bytes()
    verdicts = archway(*command, env={"ARCHWAY_VERIFY": "1"}).events.where(nested=False)
    assert [event.verdict for event in verdicts] == ["same"]

    plant(archway, made[1], made[2])
    assert archway(*command, env={"ARCHWAY_VERIFY": "0.0000001"}).events.levels() == ["object"]
    assert (tmp_path / "k.o").read_bytes() == made[2]
    caught = archway(*command, env={"ARCHWAY_VERIFY": "1"}, status=1)
    assert "differs from the plain compiler's" in caught.stderr
    assert not (tmp_path / "k.o").exists()
    (kept,) = archway.cache.glob("faults/*")
    assert (kept / "archway.o").read_bytes() == made[2]
    assert (kept / "plain.o").stat().st_size
    assert archway("cache", "stats", "--json").json()["verified"] == {"same": 1, "different": 1}
    archway(*command)
    assert (tmp_path / "k.o").read_bytes() == made[1]
    assert archway(*command).events.levels() == ["object"]
    assert (tmp_path / "k.o").read_bytes() == made[1]


@pytest.mark.parametrize(
    ("compiler", "flags", "why"),
    [
        ("gcc", ["-c", "-xc", "-flto"], "-flto"),
        ("nvcc-13.0", ["-ptx", "-optf", "flags"], "options file"),
        ("nvcc-13.0", ["-fatbin", "-dlto", "-rdc=true"], "LTO IR"),
    ],
)
def test_verify_says_what_it_cannot_check(archway, tree, tool, compiler, flags, why):
    text = "#ifdef __CUDACC__\nstatic __global__ void k(int *p) { *p = 1; }\nauto f = k;\n#endif\n"
    tree({"k.cu": text, "flags": '-DTEXT="a b"'})
    archway(tool(compiler), *flags, "k.cu")
    result = archway(tool(compiler), *flags, "k.cu", env={"ARCHWAY_VERIFY": "1"})
    (event,) = result.events.where(nested=False)
    assert event.verdict == "unchecked"
    assert why in event.note
