// Puts the page together.
import { choose, listenToKeys, listenToPointer, moveChoice } from "./controls.js";
import { applyFilter, filterFor, spans, summary } from "./data.js";
import {
  showArchitectures,
  showCache,
  showCoverage,
  showFigures,
  showHeatMap,
  showPath,
  showSentences,
} from "./tables.js";
import { byId, make, makeButton, styled } from "./text.js";
import { Timeline } from "./timeline.js";

const timeline = new Timeline(byId("timeline"));
const filter = byId("filter");

function showHeader() {
  const started =
    summary.started &&
    new Date(summary.started * 1000).toLocaleString([], {
      dateStyle: "medium",
      timeStyle: "short",
    });
  const origin = summary.origin === "ninja" ? "Ninja's last run" : `archway ${summary.origin}`;
  byId("origin").textContent = [origin, started].filter(Boolean).join(" · ");
  byId("title").textContent = summary.title;
  document.title = `${summary.title} · Archway report`;
}

function showLegend() {
  const entries = timeline.colourBy(byId("colouring").value).map((value) => {
    const action = () => setFilter(filter.value === filterFor(value) ? "" : filterFor(value));
    return makeButton(
      "button.plain",
      action,
      styled(make("i.swatch"), "background", timeline.colourOf(value)),
      value,
    );
  });
  byId("legend").replaceChildren(...entries);
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  byId("theme").setAttribute("aria-pressed", dark);
  timeline.readColours();
  showLegend();
}

function setFilter(text) {
  if (filter.value !== text) filter.value = text;
  applyFilter(text);
  const drawn = spans.filter((span) => span.role !== "group" && span.role !== "gap");
  const matches = drawn.filter((span) => span.matches).length;
  byId("matches").value =
    text.trim() && `${matches.toLocaleString("en")} of ${drawn.length.toLocaleString("en")}`;
  if (timeline.selected && !timeline.selected.span.matches) choose(timeline, null);
  showHeatMap(focusOn);
  timeline.redraw();
}

function goToTimeline() {
  byId("timeline-section").scrollIntoView({ block: "nearest" });
  timeline.canvas.focus({ preventScroll: true });
}

function focusOn(text) {
  setFilter(text);
  timeline.show(timeline.first, timeline.last);
  goToTimeline();
}

function chooseOnPath(span) {
  if (!span.matches) setFilter("");
  choose(
    timeline,
    timeline.rows[0].bars.find((bar) => bar.span === span),
  );
  goToTimeline();
}

function listen() {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  prefersDark.onchange = () => setTheme(prefersDark.matches);
  setTheme(prefersDark.matches);
  byId("theme").onclick = () => setTheme(document.documentElement.dataset.theme !== "dark");
  byId("colouring").onchange = showLegend;
  filter.oninput = () => setFilter(filter.value);
  filter.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    choose(timeline, null);
    moveChoice(timeline, 1, 0);
    goToTimeline();
  };
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === filter) return;
    event.preventDefault();
    filter.focus();
    filter.select();
  });
  listenToKeys(timeline);
  listenToPointer(timeline);
  new ResizeObserver(() => timeline.redraw()).observe(timeline.canvas);
}

showHeader();
showFigures();
showSentences();
showArchitectures(focusOn);
showCache();
showCoverage();
showPath(chooseOnPath);
listen();
setFilter(filter.value);
timeline.draw();
