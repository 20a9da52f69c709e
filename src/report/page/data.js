// The data that form_html.c wrote, as objects with seconds and bytes.
const raw = JSON.parse(document.getElementById("data").textContent);
export const summary = raw.summary;

export const spans = raw.spans.map((row) => {
  const [role, kind, unit, arch, family, variant, outcome, level, reason, message] = row
    .slice(0, 10)
    .map((place) => (place ? raw.texts[place - 1] : ""));
  const [lane, whole, remote, attempts, kilobytes] = row.slice(10, 15);
  const [start, seconds, busy, cost, saved, queued] = row.slice(15).map((time) => time / 1e6);
  return {
    role,
    kind,
    unit,
    arch,
    family,
    variant,
    outcome,
    level,
    reason,
    message,
    lane,
    whole,
    remote,
    attempts,
    memory: kilobytes * 1024,
    start,
    end: start + seconds,
    busy,
    cost,
    saved,
    queued,
    result: "",
    words: "",
    matches: true,
  };
});

for (const span of spans) {
  span.whole = spans[span.whole];
  span.result = span.outcome === "hit" && span.remote ? "remote hit" : span.outcome;
}

export const criticalPath = raw.path.map((place) => spans[place]);

export const load = raw.load.map(([time, cores, queued, memory, budget]) => ({
  start: time / 1e6,
  cores,
  queued,
  memory: memory * 1024,
  budget: budget * 1024,
}));

// Marks the spans that have every word of the filter. A word in quotes must be a whole field.
export function applyFilter(text) {
  const words = Array.from(text.toLowerCase().matchAll(/"([^"]*)"|\S+/g), ([word, quoted]) =>
    quoted === undefined ? word : `\0${quoted}\0`,
  );
  for (const span of spans) {
    if (words.length && !span.words) {
      const { kind, unit, arch, family, variant, result, whole } = span;
      const fields = [kind, unit, arch, family || "host", variant, result, whole.unit, whole.level];
      span.words = `\0${fields.join("\0")}\0`.toLowerCase();
    }
    span.matches = words.every((word) => span.words.includes(word));
  }
}

export function filterFor(...fields) {
  return fields
    .filter(Boolean)
    .map((field) => (field.includes('"') ? field : `"${field}"`))
    .join(" ");
}

// The place of the last item that starts at or before `time`, or -1.
export function placeAt(items, time) {
  let low = 0;
  for (let high = items.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (items[middle].start <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

export function largest(items, measure) {
  return items.reduce((most, item) => Math.max(most, measure(item)), 0);
}
