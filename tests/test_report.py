"""`archway report` on journals and logs written by hand, whose right answers are known."""

import gzip
import json
import os
import random
import sys

import pytest

from support import REPOSITORY
from support.journals import GB, TIME, Journal, large_build, trace_tracks


@pytest.fixture
def report(archway, tmp_path):
    """report(journal) is its JSON; with flags, the command's result."""

    def run(journal, *flags, **options):
        result = archway("report", journal.write(tmp_path / "j"), *flags or ["--json"], **options)
        return result if flags else result.json()

    return run


def path_of(summary):
    return [(step["unit"], round(step["seconds"], 3)) for step in summary["critical_path"]["steps"]]


def advice_of(summary):
    return {item["topic"]: item for item in summary["advice"]}


def diamond():
    """The longest step is not on the longest chain, nor is the one that the link last waited for.

    gen 2 -> a 3 -> b 4 -> link 1    10 s, the answer
    big 8           -> link 1         9 s
    gen 2 -> late 2 -> link 1         5 s, but it waited for a slot, and ended last
    """
    journal = Journal()
    gen = journal.command("command", "gen", 0, 2)
    big = journal.command("compile", "big", 0, 8, memory=3 * GB)
    a = journal.command("compile", "a", 2, 5, needs=[gen], memory=2 * GB)
    b = journal.command("compile", "b", 5, 9, needs=[a])
    late = journal.command("compile", "late", 8, 10, needs=[gen], queued_seconds=6)
    journal.command("link", "link", 10, 11, needs=[big, b, late])
    return journal


def independent(count, seconds, at_once, memory=GB, cores=4, **fields):
    journal = Journal(cores, 16 * GB)
    for n in range(count):
        start = n // at_once * seconds
        times = start, start + seconds
        journal.command("compile", f"{n}.cu", *times, memory, queued_seconds=start, **fields)
    return journal


def test_the_figures_and_the_critical_path_of_a_known_graph(report):
    summary = report(diamond())
    assert path_of(summary) == [("gen", 2), ("a", 3), ("b", 4), ("link", 1)]
    assert summary["critical_path"]["seconds"] == 10 and not summary["critical_path"]["inferred"]
    assert (summary["version"], summary["wall_seconds"], summary["cpu_seconds"]) == (1, 11, 20)
    assert summary["core_use"] == pytest.approx(20 / 22)
    assert (summary["peak_memory"], summary["memory_budget"]) == (5 * GB, 16 * GB)
    assert [row["name"] for row in summary["files"][:3]] == ["big", "b", "a"]


def test_the_critical_path_of_random_graphs_is_the_longest_chain(report):
    for seed in range(5):
        dice, journal, chains, ends = random.Random(seed), Journal(64), {}, {}
        for n in range(60):
            needs = dice.sample(sorted(ends), min(n, dice.randrange(4)))
            start = max((ends[need] for need in needs), default=0) + dice.randrange(5)
            seconds = dice.randrange(1, 20)
            step = journal.command("compile", str(n + 1), start, start + seconds, needs=needs)
            ends[step] = start + seconds
            chains[step] = seconds + max((chains[need] for need in needs), default=0)
        dice.shuffle(journal.events)
        summary = report(journal)
        assert summary["critical_path"]["seconds"] == max(chains.values())
        steps = [int(unit) for unit, _ in path_of(summary)]
        needs = {event["id"]: event["needs"] for event in journal.events}
        assert all(earlier in needs[later] for earlier, later in zip(steps, steps[1:]))


def test_the_summary_as_text_and_markdown(report):
    text = [" ".join(line.split()) for line in report(diamond(), "-v").stdout.splitlines()]
    assert text[1:6] == [
        "Wall time 11.0 s",
        "CPU time 20.0 s in 6 commands",
        "Cores 91% of 2 in use",
        "Peak memory at most 5.0 GB, with a budget of 16 GB",
        "Critical path 10.0 s",
    ]
    assert "5.0 s 4.0 s compile b gpu" in text
    markdown = report(diamond(), "--markdown").stdout
    assert "### Critical path\n\n| Start | Time | Step | Variant |\n|--:|--:|---|---|\n" in markdown
    assert "| 8.0 s | 3.0 GB | big | gpu |\n" in markdown


def test_names_and_messages_stay_text(report):
    journal = Journal()
    message = "\x1b[31merror\x1b[0m: ```\n# <b>\x07"
    journal.command("compile", "a|b*<i>[x](y)\x1b\n.c", 0, 1, outcome="failed", message=message)
    text, markdown = (report(journal, flag).stdout for flag in ("-v", "--markdown"))
    assert not {"\x1b", "\x07"} & set(text + markdown)
    assert "Failed: compile a|b*<i>[x](y)??.c\n  error: ```\n" in text
    assert r"| a\|b\*\<i\>\[x\](y)??.c |" in markdown
    assert "\n    error: ```\n    # <b>?\n" in markdown


def test_each_cache_level_has_its_saving(report):
    journal = Journal()
    for level, saved in ("object", 30), ("object", 10), ("step", 7), ("fingerprint", 5):
        journal.step("compile", "a.cu", 0, 0.1, outcome="hit", level=level, saved_seconds=saved)
    journal.events[0]["remote"] = True
    journal.command("compile", "b.cu", 0, 2, level="miss")
    summary = report(journal)
    rows = [(row["name"], row["count"], row["saved_seconds"]) for row in summary["cache"]]
    assert rows == [("object", 2, 40), ("step", 1, 7), ("fingerprint", 1, 5), ("miss", 1, 0)]
    assert (summary["saved_seconds"], summary["remote_hits"]["saved_seconds"]) == (52, 30)


def test_compiles_inside_a_nested_build_count_once(report):
    journal = Journal()
    whole = journal.step("cmake", "ggml", 0, 10, cpu_seconds=17)
    tool = dict(nested=True, root=whole, hosting=True)
    configure = journal.command("configure", "ggml", 0, 2, **tool)
    stage = journal.command("stage", "ggml", 2, 10, cpu_seconds=15, needs=[configure], **tool)
    journal.events[0]["needs"] = [stage]
    journal.command("compile", "a.c", 3, 9, host=whole)
    journal.command("compile", "b.c", 3, 10, host=whole)
    summary = report(journal)
    assert summary["cpu_seconds"] == 17
    costs = {row["name"]: row["cpu_seconds"] for row in summary["files"]}
    assert costs == {"b.c": 7, "a.c": 6, "ggml": 4}
    assert summary["core_use"] == pytest.approx((2 + 1 + 6 + 7) / 20)
    assert path_of(summary) == [("ggml", 2), ("ggml", 1), ("b.c", 7)]
    assert 'ran, during "configure ggml"' in advice_of(summary)["tool"]["text"]


@pytest.mark.parametrize(
    "journal, topic, seconds, words",
    [
        (independent(8, 360, 2, 8 * GB), "memory", 720, "16 GB more would save about 12 min 0 s"),
        (independent(8, 60, 4), "cores", 60, "8 instead of 4"),
        (independent(8, 60, 1), "idle", 360, "limit on jobs"),
        (independent(8, 60, 2, claimed_memory=8 * GB), "idle", 120, "turned out not to need"),
        (independent(4, 60, 4, cpu_seconds=40), "waiting", 20, "other work shared the machine"),
        (independent(1, 60, 1), "chain", 30, "0.cu takes 1 min 0 s of the critical path"),
    ],
)
def test_advice_has_the_saving_that_follows_from_the_graph(report, journal, topic, seconds, words):
    advice = advice_of(report(journal))
    assert advice[topic]["wall_seconds"] == seconds and words in advice[topic]["text"]
    assert len({"memory", "idle", "cores"} & set(advice)) <= 1


def test_advice_on_lost_work_and_none_on_a_good_build(report):
    journal = independent(4, 60, 4)
    assert report(journal)["advice"] == []
    journal.events[0] |= dict(attempts=2, lost_seconds=25)
    journal.events[1] |= dict(level="plain", reason="profiling")
    journal.events[2] |= dict(level="plain", reason="link")
    savings = {topic: item["cpu_seconds"] for topic, item in advice_of(report(journal)).items()}
    assert savings == {"uncached": 60, "retries": 25}


def test_the_trace_has_a_lane_for_each_slot_and_a_memory_counter(report, tmp_path):
    for name in "t.json", "t.json.gz":
        assert report(diamond(), "--trace", name).stdout == ""
    text = (tmp_path / "t.json").read_bytes()
    assert gzip.decompress((tmp_path / "t.json.gz").read_bytes()) == text
    assert report(diamond(), "--trace", "/dev/stdout").stdout == text.decode()
    slots = {}
    for span in trace_tracks(tmp_path / "t.json")["Commands"]:
        slots.setdefault(span["tid"], []).append(span["name"].split()[1])
    assert slots == {1: ["gen", "a", "b", "link"], 2: ["big", "late"]}
    counter = [e for e in json.loads(text)["traceEvents"] if e["name"] == "memory"]
    levels = [(round(e["ts"] / 1e6), e["args"]["bytes"] // GB) for e in counter]
    assert levels == [(0, 4), (2, 5), (5, 4), (8, 2), (9, 1), (11, 0)]


def ninja_log(version, *runs):
    """Each run is its date, then a start, an end and outputs for each command, in seconds."""
    lines = [f"# ninja log v{version}"]
    for date, *commands in runs:
        for start, end, *outputs in commands:
            stamp = int((date + (end if version == 5 else start)) * 1e9)
            lines += [f"{start * 1000}\t{end * 1000}\t{stamp}\t{o}\t{end:x}" for o in outputs]
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("version", [5, 6, 7])
def test_a_ninja_folder_gives_its_last_run(archway, tree, version):
    long_before = TIME - 900, (0, 50, "old.o")
    short_before = TIME - 60, (0, 1, "a.o")
    last = TIME, (0, 2, "a.o"), (0, 5, "b c.o"), (2, 6, "d.o", "d.h"), (6, 7, "libx.so")
    tree({"build/.ninja_log": ninja_log(version, long_before, short_before, last) + "8000\t9"})
    for words in [], ["build"], ["build/.ninja_log"], ["-C", "build"]:
        summary = archway("report", "--json", *words).json()
        assert (summary["origin"], summary["title"], summary["started"]) == ("ninja", "build", TIME)
        assert (summary["wall_seconds"], summary["commands"], summary["cores"]) == (7, 4, 2)
        assert path_of(summary) == [("b c.o", 5), ("libx.so", 1)]


@pytest.mark.parametrize("version", [5, 7])
def test_a_log_that_ninja_has_compacted_is_in_no_order(archway, tree, version):
    runs = [(TIME - 100 * r, *[(n, n + 1 + r, f"{r}-{n}.o") for n in range(9)]) for r in (2, 1, 0)]
    header, *lines = ninja_log(version, *runs).splitlines(keepends=True)
    for seed in range(5):
        random.Random(seed).shuffle(lines)
        tree({".ninja_log": "".join([header, *lines])})
        outputs = [row["name"] for row in archway("report", "--json").json()["files"]]
        assert sorted(outputs) == [f"0-{n}.o" for n in range(9)]


@pytest.mark.parametrize(
    "version, lines",
    [
        (7, [(0, 1, -10, "old"), (0, 60, 0, "long")]),
        (7, [(0, 1, 0, "short"), (0, 60, 59.9, "restat"), (60, 61, 60, "link")]),
        (7, [(0, 20, 10, "restat"), (0, 30, 0, "long")]),
        (5, [(0, 1, -9, "old"), (0, 60, 60, "long")]),
        (5, [(0, 2, 2, "a"), (0, 3, -500, "stale"), (3, 4, 2, "as a"), (4, 5, None, "no file")]),
        (5, [(0, 1, -500, "stale"), (1, 2, 2, "a")]),
        (5, [(0, 9, -50, "old"), (0, 1, None, "no file"), (1, 2, None, "nor here")]),
    ],
)
def test_runs_are_told_apart_whatever_the_files_times(archway, tree, version, lines):
    text = f"# ninja log v{version}\n"
    for start, end, stamp, name in lines:
        nanoseconds = 0 if stamp is None else int((TIME + stamp) * 1e9)
        text += f"{start * 1000}\t{end * 1000}\t{nanoseconds}\t{name}\t0\n"
    tree({".ninja_log": text})
    outputs = {row["name"] for row in archway("report", "--json").json()["files"]}
    assert outputs == {line[3] for line in lines} - {"old"}


def test_a_serial_tool_is_told_to_use_more_jobs(report):
    journal = independent(8, 60, 1, variant=None)
    journal.command("link", "app", 480, 490, variant=None)
    for event in journal.events:
        event["queued_seconds"] = 0
    summary = report(journal)
    assert summary["critical_path"]["inferred"] and summary["critical_path"]["seconds"] == 70
    assert advice_of(summary)["idle"]["wall_seconds"] == 360


def test_only_what_ninja_ran_during_the_build_is_merged(report, tree, tmp_path):
    runs = (TIME - 60, (0, 9, "before.o")), (TIME + 3, (0, 2, "during.o"))
    tree({"one/.ninja_log": ninja_log(7, *runs), "two/.ninja_log": ninja_log(7, runs[0])})
    result = report(diamond(), "--ninja=one", "--ninja=two", "--trace=t.json")
    assert "Ninja ran nothing in two" in result.stderr
    [span] = trace_tracks(tmp_path / "t.json")["Ninja"]
    assert (span["name"], span["ts"], span["dur"]) == ("compile during.o", 3e6, 2e6)


def test_damage_in_a_journal_is_survived(archway, report, tmp_path):
    assert report(Journal())["steps"] == 0
    dice = random.Random(1)
    values = [None, "", "x", -1, 0, 1, 2, 3, 1e308, 2**63 - 1, True, [1, 2, 3, 4, 99], {}]
    for _ in range(8):
        journal = large_build(40, cores=2, archs=[80])
        fields = sorted(
            {field for event in journal.events for field in event} | {"host", "hosting"}
        )
        for _ in range(150):
            dice.choice(journal.events)[dice.choice(fields)] = dice.choice(values)
        assert report(journal, "--json", "--html=r.html", "--trace=t.json").json()["steps"] > 0
        assert trace_tracks(tmp_path / "t.json")["Commands"]
    os.truncate(diamond().write(tmp_path / "cut"), (tmp_path / "cut").stat().st_size - 9)
    assert archway("report", "cut", "--json").json()["commands"] == 5


@pytest.mark.parametrize(
    "words, status, message",
    [
        ([], 1, "no build or run is on record"),
        (["absent"], 1, "can't read absent"),
        (["notes.txt"], 1, "notes.txt isn't a journal"),
        (["."], 1, "there is no .ninja_log in ."),
        ([".old"], 1, "isn't a Ninja log of version 5, 6 or 7"),
        ([".idle"], 1, "has no commands"),
        (["j", "j"], 2, 'takes no "j"'),
        (["j", "--html=j"], 2, "is made from j"),
        (["j", "--html="], 2, "--html needs a name"),
        (["j", "--html=.old"], 1, "can't write"),
        (["j", "--html=x", "--trace=x"], 2, "both name x"),
        (["j", "--json", "--markdown"], 2, "choose one"),
        (["j", "--cmake-profile=notes.txt"], 1, "isn't a profile of CMake's"),
        (["j", "--inspect=absent"], 1, "there is no absent"),
    ],
)
def test_mistakes(archway, tree, tmp_path, words, status, message):
    tree({"notes.txt": "text", ".old/.ninja_log": ninja_log(4), ".idle/.ninja_log": ninja_log(7)})
    journal = diamond().write(tmp_path / "j").read_text()
    assert message in archway("report", *words, status=status).stderr
    assert (tmp_path / "j").read_text() == journal


@pytest.mark.long
def test_the_benchmark_runs_at_a_small_size(archway):
    script = REPOSITORY / "bench/report_large.py"
    ran = archway.plain(sys.executable, script, f"--archway={archway.path}", "--steps=500")
    assert ran.stdout.count("\nok: ") == 2
