// The pointer and the keyboard on the timeline, and the details of the chosen step.
import { criticalPath, load, placeAt, summary } from "./data.js";
import { byId, countText, make, sizeText, spanLabel, timeText } from "./text.js";
import { GUTTER } from "./timeline.js";

const ROLE_NOTES = {
  gap: "No compiler ran during this time.",
  tool: "A build tool. The compiles that it started are in the slots.",
  ninja: "From Ninja's log.",
};

function showDetails(span) {
  if (!span) return byId("details").replaceChildren();
  const { whole } = span;
  const level = summary.cache.find((row) => row.name === whole.level);
  const facts = [
    ["Variant", span.variant],
    ["Start", timeText(span.start)],
    ["Wall time", timeText(span.end - span.start)],
    ["CPU time", summary.origin !== "ninja" && span.cost && timeText(span.cost)],
    ["Peak memory", span.memory && sizeText(span.memory)],
    ["Waited for a slot", span.queued >= 0.001 && timeText(span.queued)],
    ["Attempts", span.attempts > 1 && String(span.attempts)],
    ["Result", span.role === "remote" ? `${span.result}, remotely` : span.result],
    ["Saved", span.saved && timeText(span.saved)],
    ["Whole compile", level?.label],
    ["Not cached", whole.reason],
    ["Critical path", criticalPath.includes(span) && "on it"],
  ].filter(([, value]) => value);
  const message = span.message || (span.outcome === "failed" && whole.message);
  const parts = [
    make("h3", spanLabel(span)),
    make("dl", ...facts.map(([name, value]) => make("div", make("dt", name), make("dd", value)))),
    ROLE_NOTES[span.role] && make("p.aside", ROLE_NOTES[span.role]),
    message && make("pre", message),
  ];
  byId("details").replaceChildren(...parts.filter(Boolean));
}

export function choose(timeline, bar) {
  timeline.selected = bar;
  showDetails(bar?.span);
  if (bar && (bar.end < timeline.from || bar.start > timeline.to))
    timeline.pan((bar.start + bar.end - timeline.from - timeline.to) / 2);
  timeline.redraw();
}

function zoomToChoice(timeline) {
  if (!timeline.selected) return;
  const { start, end } = timeline.selected;
  timeline.show(start - (end - start) / 4, end + (end - start) / 4);
}

function zoomByStep(timeline, factor) {
  const { selected, from, to } = timeline;
  const middle = selected ? (selected.start + selected.end) / 2 : NaN;
  timeline.zoom(factor, middle > from && middle < to ? middle : (from + to) / 2);
}

// Moves along the row, or to the next row that has a step which passes the filter.
export function moveChoice(timeline, along, across) {
  const { selected, rows } = timeline;
  let next =
    selected && along ? timeline.matchFrom(selected.row, selected.place + along, along) : null;
  if (!selected || across) {
    const time = selected ? (selected.start + selected.end) / 2 : timeline.from;
    const direction = selected ? across : 1;
    for (
      let place = selected ? selected.row.place + across : 0;
      rows[place] && !next;
      place += direction
    )
      next = timeline.nearest(rows[place], time);
  }
  if (next) choose(timeline, next);
}

export function listenToKeys(timeline) {
  const sideways = (direction) => (event) =>
    event.shiftKey
      ? timeline.pan((direction * (timeline.to - timeline.from)) / 5)
      : moveChoice(timeline, direction, 0);
  const actions = {
    ArrowLeft: sideways(-1),
    ArrowRight: sideways(1),
    ArrowUp: () => moveChoice(timeline, 0, -1),
    ArrowDown: () => moveChoice(timeline, 0, 1),
    Enter: () => zoomToChoice(timeline),
    Escape: () => choose(timeline, null),
    "+": () => zoomByStep(timeline, 2),
    "=": () => zoomByStep(timeline, 2),
    "-": () => zoomByStep(timeline, 0.5),
    0: () => timeline.show(timeline.first, timeline.last),
  };
  timeline.canvas.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !actions[event.key]) return;
    event.preventDefault();
    actions[event.key](event);
  });
  byId("zoom-in").onclick = actions["+"];
  byId("zoom-out").onclick = actions["-"];
  byId("zoom-all").onclick = actions[0];
}

function tipText(timeline, x, y) {
  const span = timeline.barAt(x, y)?.span;
  if (span)
    return `${spanLabel(span)}\n${[timeText(span.end - span.start), span.variant].filter(Boolean).join(" · ")}`;
  const point = y >= timeline.memoryTop && x >= GUTTER && load[placeAt(load, timeline.timeAt(x))];
  if (!point) return "";
  return `at most ${sizeText(point.memory)}\n${countText(point.cores, "core")} busy, ${point.queued} waiting`;
}

function showTip(text, event) {
  const tip = byId("tip");
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = "0";
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${event.clientY + 16}px`;
}

export function listenToPointer(timeline) {
  const { canvas } = timeline;
  let drag = null;
  canvas.onpointerdown = (event) => {
    if (event.button) return;
    drag = { x: event.offsetX, time: timeline.timeAt(event.offsetX), moved: false };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (drag) drag.moved ||= Math.abs(event.offsetX - drag.x) > 3;
    if (drag?.moved) timeline.pan(drag.time - timeline.timeAt(event.offsetX));
    showTip(drag?.moved ? "" : tipText(timeline, event.offsetX, event.offsetY), event);
  };
  canvas.onpointerup = (event) => {
    if (drag && !drag.moved) choose(timeline, timeline.barAt(event.offsetX, event.offsetY));
    drag = null;
  };
  canvas.onpointercancel = () => (drag = null);
  canvas.onpointerleave = () => showTip("");
  canvas.ondblclick = () => zoomToChoice(timeline);
  // A bare wheel goes on scrolling the page. A pinch arrives as a wheel with Ctrl.
  const onWheel = (event) => {
    const pixels = event.deltaMode ? 30 : 1;
    if (event.ctrlKey || event.metaKey) {
      const turn = Math.max(-60, Math.min(60, event.deltaY * pixels));
      timeline.zoom(Math.exp(-turn / 100), timeline.timeAt(Math.max(event.offsetX, GUTTER)));
    } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      timeline.pan(timeline.timeAt(event.deltaX * pixels) - timeline.timeAt(0));
    } else {
      return;
    }
    event.preventDefault();
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });
}
