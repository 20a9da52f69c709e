// All but the timeline. `focusOn` puts a filter on the timeline and scrolls to it.
import { criticalPath, filterFor, largest, spans, summary } from "./data.js";
import {
  byId,
  countText,
  fillSection,
  make,
  makeButton,
  makeTable,
  sizeText,
  spanLabel,
  styled,
  timeText,
} from "./text.js";

const FIRST_ROWS = 10;
const MORE_ROWS = 100;

export function showFigures() {
  const { wall_seconds: wall, critical_path: path, memory_budget: budget } = summary;
  const compiles = summary.cache.filter((row) => !["plain", "other"].includes(row.name));
  const count = (rows) => rows.reduce((sum, row) => sum + row.count, 0);
  const hits = count(compiles.filter((row) => row.name !== "miss"));
  const waited =
    summary.memory_wait_seconds >= 0.005 && `waited ${timeText(summary.memory_wait_seconds)}`;
  const figures = [
    ["Wall time", timeText(wall), countText(summary.steps, "step")],
    [
      summary.origin === "ninja" ? "Command time" : "CPU time",
      timeText(summary.cpu_seconds),
      countText(summary.commands, "command"),
    ],
    [
      "Cores in use",
      `${Math.round(100 * summary.core_use)}%`,
      `of ${countText(summary.cores, "core")}`,
    ],
    summary.peak_memory && [
      "Peak memory, at most",
      sizeText(summary.peak_memory),
      [budget && `budget ${sizeText(budget)}`, waited].filter(Boolean).join(", "),
    ],
    [
      "Critical path",
      timeText(path.seconds),
      wall && `${Math.round((100 * path.seconds) / wall)}% of the wall time`,
    ],
    compiles.length && [
      "Cache saved",
      timeText(summary.saved_seconds),
      `${hits.toLocaleString("en")} of ${countText(count(compiles), "compile")} hit`,
    ],
  ];
  for (const [name, value, aside] of figures.filter(Boolean))
    byId("figures").append(
      make("div", make("dt", name), make("dd.value", value), make("dd.aside", aside)),
    );
}

export function showSentences() {
  const failures = summary.failures
    .slice(0, FIRST_ROWS)
    .map((step) =>
      make(
        "div",
        make("h3", `${step.variant ? `${step.variant}: ` : ""}${spanLabel(step)}`),
        step.message && make("pre", step.message),
      ),
    );
  const rest = summary.failures.length - failures.length;
  fillSection(
    "failures",
    ...failures,
    rest && make("p.aside", `And ${rest} more. Filter the timeline by "failed".`),
  );
  const saving = (item) =>
    item.wall_seconds
      ? timeText(item.wall_seconds)
      : item.cpu_seconds
        ? `${timeText(item.cpu_seconds)} CPU`
        : sizeText(item.bytes);
  const advice = summary.advice.map((item) =>
    make("li", make("span.saving", `−${saving(item)}`), make("span", item.text)),
  );
  fillSection("advice", advice.length && make("ul", ...advice));
  const notes = summary.notes.slice(0, MORE_ROWS).map((note) => make("li", note));
  fillSection("notes", notes.length && make("ul", ...notes));
}

// A figure and its bar. Each part is a share of the longest bar.
function meter(name, text, ...shares) {
  const parts = shares
    .filter((share) => share > 0)
    .map((share) => styled(make("i"), "width", `${100 * share}%`));
  return make("td", parts.length && make(name, make("span", text), make("span.track", ...parts)));
}

function meterHeading(text) {
  return make("th", make("div.meter", text));
}

// The button that shows more rows keeps the keyboard's place.
function moreButton(id, total, shown, showAgain) {
  if (total <= shown) return null;
  const action = () => {
    showAgain(shown + MORE_ROWS);
    (
      byId(id).querySelector(".more") ??
      byId(id).querySelector(`tbody tr:nth-child(${shown + 1}) button`)
    ).focus({ preventScroll: true });
  };
  return makeButton(
    "button.more",
    action,
    `Show more (${(total - shown).toLocaleString("en")} left)`,
  );
}

function filesByArchitecture() {
  const files = new Map();
  for (const span of spans) {
    if (!span.cost || !span.matches || span.whole.kind === "probe") continue;
    const { unit, variant } = span.whole;
    const key = `${variant}\0${unit}`;
    if (!files.has(key)) files.set(key, { unit, variant, total: 0, cells: new Map() });
    const file = files.get(key);
    const column = span.family || "host";
    file.total += span.cost;
    file.cells.set(column, (file.cells.get(column) ?? 0) + span.cost);
  }
  return [...files.values()].sort((a, b) => b.total - a.total);
}

export function showHeatMap(focusOn, shown = FIRST_ROWS) {
  const all = filesByArchitecture();
  const files = all.slice(0, shown);
  const names = new Set(files.flatMap((file) => [...file.cells.keys()]));
  const devices = [...names]
    .filter((name) => name !== "host")
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const columns = names.has("host") ? ["host", ...devices] : devices;
  const hottest = largest(files, (file) => Math.max(...file.cells.values()));
  const cell = (file, column) => {
    const seconds = file.cells.get(column);
    if (!seconds) return make("td.cell");
    const action = () => focusOn(filterFor(file.unit, file.variant, column));
    const button = makeButton("button", action, timeText(seconds));
    button.tabIndex = -1; // the row's own button is the keyboard's stop
    return make("td.cell", styled(button, "--heat", seconds / hottest));
  };
  const rows = files.map((file) => [
    make(
      "th",
      makeButton(
        "button.plain",
        () => focusOn(filterFor(file.unit, file.variant)),
        file.unit || "(no file)",
      ),
    ),
    make("td.faint", file.variant),
    make("td.figure", timeText(file.total)),
    ...columns.map((column) => cell(file, column)),
  ]);
  const heading = [
    make("th", "File"),
    make("th", files.some((file) => file.variant) && "Variant"),
    make("th.figure", "Total"),
    ...columns.map((name) => make("th.cell", name)),
  ];
  styled(byId("heat"), "--columns", columns.length);
  byId("heat").firstElementChild.textContent =
    summary.origin === "ninja" ? "Time by output" : "CPU time by file and architecture";
  fillSection(
    "heat",
    rows.length && makeTable(heading, rows),
    moreButton("heat", all.length, shown, (more) => showHeatMap(focusOn, more)),
  );
}

export function showArchitectures(focusOn) {
  const all = summary.architectures;
  const longest = largest(all, (row) => row.cpu_seconds);
  const biggest = largest(all, (row) => row.bytes);
  const rows = all.map((row) => [
    make(
      "th",
      makeButton("button.plain", () => focusOn(filterFor(row.name, row.variant)), row.name),
    ),
    make("td.faint", row.variant),
    meter("div.meter", timeText(row.cpu_seconds), row.cpu_seconds / longest),
    meter(
      "div.meter",
      sizeText(row.bytes),
      (row.bytes - row.ptx_bytes) / biggest,
      row.ptx_bytes / biggest,
    ),
    make("td", row.adds),
  ]);
  const shipped = all.some((row) => row.shipped);
  const heading = [
    make("th", "Architecture"),
    make("th", all.some((row) => row.variant) && "Variant"),
    meterHeading("CPU time"),
    meterHeading("Size"),
    make("th", shipped && "Adds"),
  ];
  const aside = shipped
    ? "Sizes are as stored in the outputs; the paler part is PTX."
    : "Sizes are of the machine code before compression. With --inspect PATH they come from the outputs.";
  if (rows.length) fillSection("architectures", makeTable(heading, rows), make("p.aside", aside));
}

export function showCache() {
  const remote = { ...summary.remote_hits, label: "remote hits, among these", cpu_seconds: 0 };
  const all = [...summary.cache, remote].filter((row) => row.count);
  const longest = largest(all, (row) => Math.max(row.cpu_seconds, row.saved_seconds));
  const rows = all.map((row) => [
    make("th", row.label),
    make("td.figure", row.count.toLocaleString("en")),
    meter("div.meter", timeText(row.cpu_seconds), row.cpu_seconds / longest),
    meter("div.meter.saved", timeText(row.saved_seconds), row.saved_seconds / longest),
  ]);
  const heading = [
    make("th", "Result"),
    make("th.figure", "Steps"),
    meterHeading("CPU time"),
    meterHeading("Saved"),
  ];
  const reasons = summary.uncached.map((row) => `${row.name} (${row.count})`).join(", ");
  if (rows.length)
    fillSection(
      "cache",
      makeTable(heading, rows),
      reasons && make("p.aside", `Not cached: ${reasons}`),
    );
}

export function showCoverage() {
  const WORDS = {
    native: "native",
    jit: "JIT",
    no: "–",
    partly: "partly",
    not_guaranteed: "unsure",
    driver_too_old: "driver",
  };
  const products = new Map(
    summary.coverage.flatMap((variant) => variant.gpus.map((gpu) => [gpu.gpu, gpu.products])),
  );
  const names = [...products.keys()].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const heading = names.map((name) =>
    Object.assign(
      make("th", make("b", name), make("small", products.get(name)?.split(/,| \(/)[0])),
      { title: products.get(name) ?? "" },
    ),
  );
  const rows = summary.coverage.map((variant) => [
    make("th", variant.variant ?? "outputs", make("small.faint", variant.platform)),
    ...names.map((name) => {
      const runs = variant.gpus.find((gpu) => gpu.gpu === name)?.runs ?? "no";
      return make("td", make(`span.runs.${runs}`, WORDS[runs]));
    }),
  ]);
  if (rows.length) fillSection("coverage", makeTable([make("th", "Variant"), ...heading], rows));
}

// Its longest steps, in their order.
export function showPath(chooseSpan, shown = FIRST_ROWS) {
  const steps = [...criticalPath]
    .sort((a, b) => b.busy - a.busy)
    .slice(0, shown)
    .sort((a, b) => a.end - b.end);
  const longest = largest(steps, (span) => span.busy);
  const rows = steps.map((span) => [
    make(
      "th",
      makeButton("button.plain", () => chooseSpan(span), spanLabel(span)),
    ),
    make("td.faint", span.variant),
    make("td.figure", timeText(span.end - span.busy)),
    meter("div.meter", timeText(span.busy), span.busy / longest),
  ]);
  const heading = [
    make("th", "Step"),
    make("th", steps.some((span) => span.variant) && "Variant"),
    make("th.figure", "Start"),
    meterHeading("Time"),
  ];
  const inferred = summary.critical_path.inferred
    ? " It is inferred from when the build tool started each command."
    : "";
  if (rows.length)
    fillSection(
      "path",
      makeTable(heading, rows),
      moreButton("path", criticalPath.length, shown, (more) => showPath(chooseSpan, more)),
      make(
        "p.aside",
        `The longest chain of steps that wait for each other. More cores can't shorten it.${inferred}`,
      ),
    );
}
