// Figures as people read them, and elements. Strings only ever become text nodes.
import { summary } from "./data.js";

export function timeText(seconds) {
  const size = Math.abs(seconds);
  if (size < 0.0995) return size ? `${(seconds * 1000).toFixed(size < 0.00995 ? 1 : 0)} ms` : "0 s";
  if (size < 59.5) return `${seconds.toFixed(size < 1 ? 2 : 1)} s`;
  const whole = Math.round(size);
  const sign = seconds < 0 ? "-" : "";
  if (whole < 3600) return `${sign}${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${sign}${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}

// A mark on an axis whose marks are `step` apart: "1.25 s", or "12:30" in a long build.
export function tickText(seconds, step) {
  const digits = Math.max(0, Math.ceil(-Math.log10(step) - 1e-9));
  if (summary.wall_seconds < 120 || seconds < 0) return `${seconds.toFixed(digits)} s`;
  const rounded = Number(seconds.toFixed(digits));
  const minutes = Math.floor(rounded / 60);
  const rest = (rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  if (minutes < 60) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

export function sizeText(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  const power = Math.min(4, Math.floor(Math.log2(bytes) / 10));
  const value = bytes / 1024 ** power;
  return `${value.toFixed(value < 10 ? 1 : 0)} ${"KMGT"[power - 1]}B`;
}

export function countText(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function spanLabel(span) {
  return `${span.kind} ${span.unit}${span.arch ? ` (${span.arch})` : ""}`.trim();
}

export const byId = (id) => document.getElementById(id);

// `name` is a tag and its classes: "td.figure". Empty children are left out.
export function make(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children.filter(Boolean));
  return element;
}

export function styled(element, property, value) {
  element.style.setProperty(property, value);
  return element;
}

export function makeButton(name, action, ...children) {
  return Object.assign(make(name, ...children), { type: "button", onclick: action });
}

// Replaces what follows the section's heading. A section with nothing to say is hidden.
export function fillSection(id, ...children) {
  const section = byId(id);
  section.replaceChildren(section.firstElementChild, ...children.filter(Boolean));
  section.hidden = section.children.length === 1;
}

export function makeTable(heading, rows) {
  const body = make("tbody");
  for (const cells of rows) body.append(make("tr", ...cells));
  return make("div.scroll", make("table", make("thead", make("tr", ...heading)), body));
}
