// The timeline: its rows, the visible range, and drawing. A frame draws at most one bar for each
// pixel of a row, however many spans there are.
import { criticalPath, largest, load, placeAt, spans, summary } from "./data.js";
import { byId, sizeText, tickText } from "./text.js";

export const GUTTER = 96;
const AXIS_HEIGHT = 22;
const MEMORY_HEIGHT = 84;
const TRACK_GAP = 10;
const SHORTEST_RANGE = 0.001;

// Role, title, the height of a row, and that of all its rows together.
const TRACKS = [
  ["command", "Slots", 24, 420],
  ["remote", "Remote", 20, 240],
  ["internal", "Hits, copies", 14, 56],
  ["tool", "Build tools", 20, 100],
  ["ninja", "Ninja", 16, 160],
  ["configure", "CMake", 16, 112],
];

export class Timeline {
  constructor(canvas) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    this.first = -largest(spans, (span) => -span.start);
    this.last = Math.max(
      largest(spans, (span) => span.end),
      summary.wall_seconds,
      SHORTEST_RANGE,
    );
    this.from = this.first;
    this.to = this.last;
    this.selected = null; // a bar
    this.colouring = "kind";
    this.ranks = new Map(); // a value of the colouring -> its place among the series
    // A budget far above the peak would flatten the curve, so it is only named.
    const peak = largest(load, (point) => point.memory);
    const budget = largest(load, (point) => point.budget);
    this.mostMemory = budget < 4 * peak ? Math.max(peak, budget) : peak;
    this.layOut();
  }

  // A row has bars in the order of time. A span on the critical path has a bar in that row too.
  layOut() {
    this.rows = [];
    this.titles = [];
    this.height = AXIS_HEIGHT + 4;
    const path = criticalPath.map((span) => ({ span, start: span.end - span.busy, end: span.end }));
    this.addTrack("Critical path", [path], 24, 24);
    for (const [role, title, rowHeight, mostHeight] of TRACKS) {
      const lanes = [];
      for (const span of spans.filter((span) => span.role === role)) {
        lanes[span.lane] ??= [];
        lanes[span.lane].push({ span, start: span.start, end: span.end });
      }
      this.addTrack(title, lanes, rowHeight, mostHeight);
    }
    this.memoryTop = this.height + 6;
    if (this.mostMemory) this.height = this.memoryTop + MEMORY_HEIGHT + 1;
  }

  addTrack(title, lanes, rowHeight, mostHeight) {
    const used = lanes.filter((bars) => bars.length);
    if (!used.length) return;
    const height = Math.min(rowHeight, mostHeight / used.length);
    this.titles.push({ title, top: this.height, height: height * used.length });
    for (const bars of used) {
      const row = { bars, top: this.height, height, place: this.rows.length };
      bars.sort((a, b) => a.start - b.start);
      for (const [place, bar] of bars.entries()) Object.assign(bar, { row, place });
      this.rows.push(row);
      this.height += height;
    }
    this.height = Math.ceil(this.height) + TRACK_GAP;
  }

  x(time) {
    return GUTTER + ((time - this.from) / (this.to - this.from)) * (this.width - GUTTER);
  }

  timeAt(x) {
    return this.from + ((x - GUTTER) / (this.width - GUTTER)) * (this.to - this.from);
  }

  show(from, to) {
    const length = Math.min(Math.max(to - from, SHORTEST_RANGE), this.last - this.first);
    this.from = Math.max(this.first, Math.min((from + to - length) / 2, this.last - length));
    this.to = this.from + length;
    this.redraw();
  }

  zoom(factor, centre) {
    const length = this.to - this.from;
    const scale = Math.max(1 / factor, SHORTEST_RANGE / length);
    this.show(centre - (centre - this.from) * scale, centre + (this.to - centre) * scale);
  }

  pan(seconds) {
    this.show(this.from + seconds, this.to + seconds);
  }

  // Among those that pass the filter: the row's bar at that time, or the nearest.
  nearest(row, time) {
    const place = placeAt(row.bars, time);
    const before = this.matchFrom(row, place, -1);
    const after = this.matchFrom(row, place + 1, 1);
    return before && (!after || time - before.end <= after.start - time) ? before : after;
  }

  matchFrom(row, place, direction) {
    while (row.bars[place] && !row.bars[place].span.matches) place += direction;
    return row.bars[place] ?? null;
  }

  barAt(x, y) {
    const row = this.rows.find(({ top, height }) => y >= top && y < top + height);
    const bar = row && x >= GUTTER ? this.nearest(row, this.timeAt(x)) : null;
    return bar && x > this.x(bar.start) - 3 && x < this.x(bar.end) + 3 ? bar : null;
  }

  // Gives the series' colours to the values that take the most time, and returns those values.
  colourBy(field) {
    const times = new Map();
    for (const span of spans)
      if (span[field] && ["command", "remote", "internal"].includes(span.role))
        times.set(span[field], (times.get(span[field]) ?? 0) + span.busy);
    const values = [...times.keys()].sort((a, b) => times.get(b) - times.get(a));
    values.length = Math.min(values.length, this.colours.series.length);
    this.colouring = field;
    this.ranks = new Map(values.map((value, rank) => [value, rank]));
    this.redraw();
    const failed = spans.some((span) => span.outcome === "failed") && !values.includes("failed");
    return failed ? [...values, "failed"] : values;
  }

  colourOf(value) {
    return value === "failed"
      ? this.colours.bad
      : (this.colours.series[this.ranks.get(value)] ?? this.colours.other);
  }

  readColours() {
    const style = getComputedStyle(this.canvas);
    const names = [
      "ink",
      "faint",
      "line",
      "well",
      "card",
      "accent",
      "bad",
      "other",
      "on-series",
      "series",
    ];
    this.colours = Object.fromEntries(
      names.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]),
    );
    this.colours.series = this.colours.series.split(/\s+/);
  }

  redraw() {
    const digits = (this.to - this.from) / 100;
    byId("range").value = `${tickText(this.from, digits)} to ${tickText(this.to, digits)}`;
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      this.draw();
    });
  }

  draw() {
    const { canvas } = this;
    canvas.style.height = `${this.height}px`;
    this.width = Math.max(canvas.clientWidth, 2 * GUTTER);
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    const { pen } = this;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    pen.textBaseline = "middle";
    this.drawTitles();
    pen.beginPath();
    pen.rect(GUTTER, 0, this.width, this.height);
    pen.clip();
    this.drawAxis();
    for (const row of this.rows) this.drawRow(row);
    if (this.mostMemory) this.drawMemory();
    if (this.selected) this.drawSelection();
  }

  drawTitles() {
    const { pen, colours } = this;
    const memory = { title: "Memory", top: this.memoryTop, height: MEMORY_HEIGHT };
    for (const { title, top, height } of this.mostMemory ? [...this.titles, memory] : this.titles) {
      pen.fillStyle = colours.well;
      pen.fillRect(GUTTER, top, this.width, height);
      pen.fillStyle = colours.faint;
      pen.fillText(title, 0, top + Math.min(height / 2, 12));
    }
  }

  drawAxis() {
    const { pen, colours } = this;
    const least = ((this.to - this.from) / (this.width - GUTTER)) * 90;
    const power = 10 ** Math.floor(Math.log10(least));
    const clock = least > 10 ? [15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200] : [];
    const step = [...clock, power, 2 * power, 5 * power, 10 * power].find((size) => size >= least);
    for (let tick = Math.ceil(this.from / step); tick * step <= this.to; tick++) {
      const x = Math.round(this.x(tick * step));
      const text = tickText(tick * step || 0, step);
      pen.fillStyle = colours.line;
      pen.fillRect(x, 4, 1, this.height);
      pen.fillStyle = colours.faint;
      if (x + 5 + pen.measureText(text).width < this.width) pen.fillText(text, x + 5, 11);
    }
  }

  drawRow(row) {
    const { pen } = this;
    const height = row.height > 5 ? row.height - 1 : row.height;
    let covered = -Infinity;
    let coveredByMatch = -Infinity;
    for (let place = Math.max(0, placeAt(row.bars, this.from)); place < row.bars.length; place++) {
      const { span, start, end } = row.bars[place];
      if (start > this.to) break;
      const left = Math.floor(Math.max(this.x(start), GUTTER - 2));
      const right = Math.max(Math.floor(Math.min(this.x(end), this.width + 2)), left + 1);
      const failed = span.outcome === "failed";
      if (right <= (span.matches ? coveredByMatch : covered) && !failed) continue;
      covered = right;
      if (span.matches) coveredByMatch = right;
      const plain = span.role !== "command" && span.role !== "remote" && span.role !== "internal";
      pen.globalAlpha = span.matches ? 1 : 0.14;
      pen.fillStyle = this.colourOf(failed ? "failed" : plain ? null : span[this.colouring]);
      pen.fillRect(left, row.top, right - left - (right - left > 3 ? 1 : 0), height);
      pen.globalAlpha = 1;
      if (span.matches && right - left > 34 && height >= 12) this.drawName(span, left, right, row);
    }
  }

  drawName(span, left, right, row) {
    const { pen } = this;
    const file = span.role === "configure" ? span.unit : span.unit.split("/").pop();
    const text =
      span.arch || span.role === "command"
        ? `${file} ${span.arch || span.kind}`
        : `${span.kind} ${file}`;
    const room = right - left - 9;
    let shown = text;
    for (let length = text.length; length > 1 && pen.measureText(shown).width > room; ) {
      length = Math.min(length - 1, Math.floor((length * room) / pen.measureText(shown).width) + 1);
      shown = `${text.slice(0, length)}…`;
    }
    pen.fillStyle = this.colours[span.outcome === "failed" ? "card" : "on-series"];
    pen.fillText(shown, left + 4, row.top + row.height / 2);
  }

  // Each column of pixels shows the most that was held during it, so that no peak is lost.
  drawMemory() {
    const { pen, colours } = this;
    const bottom = this.memoryTop + MEMORY_HEIGHT;
    const heightOf = (bytes) => Math.round((bytes / this.mostMemory) * (MEMORY_HEIGHT - 16));
    let budget = 0;
    for (let x = GUTTER, place = placeAt(load, this.from); x < this.width; x++) {
      let most = load[place]?.memory ?? 0;
      for (const until = this.timeAt(x + 1); load[place + 1]?.start < until; )
        most = Math.max(most, load[++place].memory);
      budget = load[Math.max(place, 0)].budget;
      pen.fillStyle = colours.accent;
      pen.globalAlpha = 0.3;
      pen.fillRect(x, bottom - heightOf(most), 1, heightOf(most));
      pen.globalAlpha = 1;
      if (most) pen.fillRect(x, bottom - heightOf(most) - 1, 1, 1.5);
      pen.fillStyle = colours.bad;
      if (budget && budget <= this.mostMemory && x % 8 < 5)
        pen.fillRect(x, bottom - heightOf(budget), 1, 1);
    }
    const peak = `peak ${sizeText(summary.peak_memory ?? 0)}`;
    pen.textAlign = "right";
    const above = budget > this.mostMemory ? ", far above" : "";
    if (above) pen.fillStyle = colours.faint;
    if (budget)
      pen.fillText(`budget ${sizeText(budget)}${above}`, this.width - 6, this.memoryTop + 8);
    pen.textAlign = "left";
    pen.fillStyle = colours.accent;
    pen.fillText(peak, GUTTER + 6, this.memoryTop + 8);
  }

  // A thin line before the bar is the time that it waited for a slot.
  drawSelection() {
    const { pen } = this;
    const { span, start, end, row } = this.selected;
    const clamp = (time) => Math.min(Math.max(this.x(time), GUTTER - 4), this.width + 4);
    const [asked, left, right] = [span.start - span.queued, start, end].map(clamp);
    pen.strokeStyle = pen.fillStyle = this.colours.ink;
    pen.lineWidth = 2;
    pen.strokeRect(left, row.top, Math.max(right - left - 1, 2), Math.max(row.height - 1, 2));
    if (span.queued) pen.fillRect(asked, row.top + row.height - 2, left - asked, 1);
  }
}
