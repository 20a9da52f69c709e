"""The trace and the page of a real build, examples/runners; the page in headless Chromium."""

import json
import re
import shutil

import pytest

from support import REPOSITORY, read_journal, tools
from support.browser import CONTROL, SHIFT, Browser
from support.journals import Journal, large_build, trace_tracks

# Two of the three CUDA files. sm_86 runs on nothing that sm_80 doesn't, and sm_87 only on Jetsons.
PART = """
variants:
  cpu: {}
  cuda_v13: {cuda: 13, archs: 80 86 87}
targets:
  kernels:
    kind: shared
    include: [include]
    cpu: {sources: [src/cpu/*.c]}
    cuda: {sources: [src/cuda/matmul.cu, src/cuda/softmax.cu]}
"""
GUTTER, PATH_ROW = 96, 38  # places on the canvas


@pytest.fixture(scope="module", params=["part", pytest.param("whole", marks=pytest.mark.long)])
def built(request, new_archway, tmp_path_factory, nvcc, nvcc12):
    """The example's folder, with report.html, trace.json and summary.json."""
    root = tmp_path_factory.mktemp("example") / "runners"
    outputs = shutil.ignore_patterns("dist", ".archway")
    shutil.copytree(REPOSITORY / "examples/runners", root, ignore=outputs)
    if request.param == "part":
        (root / "archway.yaml").write_text(PART)
    archway = new_archway(root)
    archway.env["ARCHWAY_TOOLCHAINS"] = f"{tools.toolkit_root(nvcc)}:{tools.toolkit_root(nvcc12)}"
    archway("build", "-j2", "--require-all", timeout=600)
    report = archway("report", "--html=report.html", "--trace=trace.json", "--json")
    (root / "summary.json").write_text(report.stdout)
    archway.close()
    return root


@pytest.fixture
def summary(built):
    return json.loads((built / "summary.json").read_text())


@pytest.fixture
def events(built):
    return read_journal(built / ".archway/journal.jsonl")


@pytest.fixture(scope="module")
def chromium(tool, tmp_path_factory):
    browser = Browser(tool("chromium"), tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


@pytest.fixture
def browser(chromium):
    yield chromium
    assert chromium.errors == []
    assert [url[:5] for url in chromium.requests if not url.startswith("data:")] == ["file:"]


@pytest.fixture
def page(browser, built):
    browser.open(built / "report.html")
    return browser


def label(step):
    return f"{step['kind']} {step['unit']}" + (f" ({step['arch']})" if step["arch"] else "")


def shown_range(page):
    """In seconds. A long build's times are written as a clock's."""
    ends = re.findall(r"[\d:.]+", page.text("#range"))
    return [sum(float(n) * 60**i for i, n in enumerate(end.split(":")[::-1])) for end in ends]


def shown_share(page, wall):
    first, last = shown_range(page)
    return pytest.approx((last - first) / wall, abs=0.02)


def picture(page):
    return page.evaluate("document.querySelector('#timeline').toDataURL()")


def test_the_trace_agrees_with_the_journal(built, events, summary):
    began = json.loads((built / ".archway/journal.jsonl").read_text().splitlines()[0])["start"]
    tracks = trace_tracks(built / "trace.json")
    spans = [span for track in tracks if track != "Critical path" for span in tracks[track]]
    assert len(spans) == len(events) and len(tracks["Commands"]) == len(events.where(executed=True))
    for event in events:
        name = re.sub(r"\.archway/.*/out/", "", label(vars(event)))
        [span] = [
            span
            for span in spans
            if span["name"] == name
            and span["ts"] == pytest.approx((event.start - began) * 1e6, abs=1)
            and span["dur"] == pytest.approx(event.wall_seconds * 1e6, abs=2)
        ]
        assert span["args"].get("variant") == event.variant
        assert span["args"].get("peak_memory", 0) == event.peak_memory
        assert span["args"].get("cpu_us", 0) == pytest.approx(event.cpu_seconds * 1e6, abs=1)
    assert len({span["tid"] for span in tracks["Commands"]}) <= summary["cores"]
    cpu = sum(
        event.cpu_seconds - getattr(event, "parts_seconds", 0)
        for event in events.where(executed=True)
    )
    assert summary["cpu_seconds"] == pytest.approx(cpu)
    kinds = [step["kind"] for step in summary["critical_path"]["steps"]]
    assert "link" in kinds and kinds[-1] == "publish"


def test_an_architecture_has_its_cost_and_what_it_adds(built, events, summary):
    rows = {row["name"]: row for row in summary["architectures"] if row["variant"] == "cuda_v13"}
    steps = [e for e in events.where(variant="cuda_v13") if e.arch in ("sm_80", "compute_80")]
    assert rows["sm_80"]["cpu_seconds"] == pytest.approx(sum(e.cpu_seconds for e in steps))
    assert rows["sm_80"]["bytes"] > 0 and "A100" in rows["sm_80"]["adds"]
    advice = sorted(item["text"] for item in summary["advice"] if item["topic"] == "architecture")
    if "sm_87" not in rows:
        assert advice == []
        return
    cost = r"costs [\d.]+ s of CPU time and [\d.]+ KB, and adds"
    assert re.match(f"sm_86 {cost} no GPU", advice[0]) and len(advice) == 2
    assert re.match(f"sm_87 {cost} only Jetson Orin", advice[1])


def test_the_page_shows_every_part(page, summary):
    assert page.text("h1") == "runners"
    assert f"{summary['commands']} commands" in page.text("#figures")
    assert {"host", "sm_80"} < set(page.texts("#heat thead th"))
    assert "src/cuda/softmax.cu" in page.texts("#heat tbody th")
    assert page.texts("#architectures tbody th") == [a["name"] for a in summary["architectures"]]
    assert "missed" in page.texts("#cache tbody th")
    gpus, runs = page.texts("#coverage thead b"), page.texts("#coverage tbody tr:last-child td")
    assert [dict(zip(gpus, runs))[gpu] for gpu in ("75", "80", "89")] == ["–", "native", "native"]


def test_clicking_and_zooming(page, summary):
    wall = summary["wall_seconds"]
    step = max(summary["critical_path"]["steps"], key=lambda s: s["seconds"] * bool(s["variant"]))
    middle = step["start"] + step["seconds"] / 2
    left, top, width, _ = page.box("#timeline")
    x, y = left + GUTTER + (width - GUTTER) * middle / wall, top + PATH_ROW
    page.hover(x, y)
    assert page.text("#tip").startswith(label(step))
    page.drag(x, y)
    assert page.text("#details h3") == label(step) and step["variant"] in page.text("#details")

    whole = picture(page)
    page.click("#zoom-in")
    page.click("#zoom-in")
    first, last = shown_range(page)
    assert shown_share(page, wall) == 1 / 4 and first < middle < last and picture(page) != whole
    towards_the_middle = 1 if middle > wall / 2 else -1
    page.drag(left + width / 2, y, towards_the_middle * (width - GUTTER) / 4)
    moved = (first - shown_range(page)[0]) / wall
    assert moved == pytest.approx(towards_the_middle / 16, abs=0.01)
    page.click("#zoom-all")
    assert shown_share(page, wall) == 1 and picture(page) == whole
    page.wheel(x, y, -50, CONTROL)
    assert shown_share(page, wall) == 0.61


def test_filtering(page, events):
    everything = picture(page)
    page.click("#filter")
    page.type("SOFTMAX ptxas")
    count = len(events.where(kind="ptxas", unit="src/cuda/softmax.cu"))
    assert page.text("#matches").startswith(f"{count} of ") and picture(page) != everything
    assert set(page.texts("#heat tbody th")) == {"src/cuda/softmax.cu"}
    page.press("Enter")
    assert page.text("#details h3").startswith("ptxas src/cuda/softmax.cu (sm_")

    page.press("/")
    page.type("no such step")
    assert page.text("#matches").startswith("0 of ") and page.texts("#heat, #details") == [""]
    page.click("#architectures tbody button")
    assert page.texts("#heat thead .cell") == page.texts("#architectures tbody th")[:1]
    page.click("#heat td.cell button")
    assert len(page.texts("#heat tbody tr")) == 1


def test_the_keyboard_alone(page, summary):
    for _ in range(30):
        if page.evaluate("document.activeElement.id") != "timeline":
            page.press("Tab")
    steps = [label(step).strip() for step in summary["critical_path"]["steps"]]
    page.press("ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft")
    assert page.text("#details h3") == steps[1]
    page.press("ArrowDown", "Enter")
    assert "Peak memory" in page.text("#details")
    first, last = shown_range(page)
    assert last - first < summary["wall_seconds"] * 0.9
    page.press("Escape", "0", "+", "+", "-")
    assert page.text("#details") == "" and shown_share(page, summary["wall_seconds"]) == 1 / 2
    before = shown_range(page)
    page.press("ArrowRight", modifiers=SHIFT)
    assert shown_range(page) > before


def test_light_and_dark(browser, built):
    def brightness():
        colour = browser.evaluate("getComputedStyle(document.body).backgroundColor")
        return sum(map(int, re.findall(r"\d+", colour))) / 3

    browser.open(built / "report.html", dark=True)
    dark = picture(browser)
    assert brightness() < 40
    browser.click("#theme")
    assert brightness() > 220 and picture(browser) != dark


def test_names_and_messages_stay_text(archway, browser, tmp_path):
    name = "</script><!--<img src=x onerror=alert(1)> \"'&amp; /* script */ é\u2028.cu"
    journal = Journal()
    texts = dict.fromkeys(["arch", "variant", "note", "message", "reason", "level"], name)
    journal.command(name, name, 0, 5, outcome="failed", **texts)
    archway("report", journal.write(tmp_path / "j"), "--html=r.html")
    browser.open(tmp_path / "r.html")
    browser.click("#path tbody button")
    for place in "#failures pre", "#heat tbody th", "#notes li", "#details pre":
        assert browser.evaluate(f"document.querySelector('{place}').textContent") == name
    assert browser.evaluate("document.querySelectorAll('img, script').length") == 2


def test_a_build_with_no_steps(archway, browser, tmp_path):
    archway("report", Journal().write(tmp_path / "j"), "--html=r.html")
    browser.open(tmp_path / "r.html")
    browser.click("#timeline")
    browser.press("ArrowRight", "Enter", "+")
    assert browser.texts("h2") == ["Timeline"] and "NaN" not in browser.text("body")


@pytest.mark.long
def test_fifty_thousand_steps(archway, browser, tmp_path):
    journal = large_build(50_000).write(tmp_path / "j")
    wall = archway("report", journal, "--html=r.html", "--json").json()["wall_seconds"]
    browser.open(tmp_path / "r.html")
    assert browser.evaluate("document.querySelectorAll('*').length") < 1000
    browser.click("#heat .more")
    assert len(browser.texts("#heat tbody tr")) == 110
    browser.click("#filter")
    browser.type("kernel1234.cu sm_90")
    assert browser.text("#matches").startswith("2 of ")
    browser.press("Enter", "Enter")
    assert "kernel1234.cu" in browser.text("#details h3") and shown_share(browser, wall) == 0
