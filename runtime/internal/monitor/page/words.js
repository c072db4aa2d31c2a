// How numbers, times and marks are shown.
import { el } from "./dom.js";

export const count = (n, word) => `${n.toLocaleString("en")} ${word}${n === 1 ? "" : "s"}`;

export function span(seconds) {
  if (seconds === null || seconds === undefined) return "unknown";
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86400)} days`;
}

// clock gives the date too, unless it is today's.
export function clock(time) {
  const date = new Date(time);
  return date.toDateString() === new Date().toDateString() ? date.toLocaleTimeString() : date.toLocaleString();
}

export const since = (time) => time && el("p", { class: "faint since" }, "since ", el("time", { datetime: time }, clock(time)));

// Each mark has a sign as well as a colour.
const signs = new Map([
  ["needs attention", "!"], ["late", ">"], ["paused", "="], ["not loaded", "o"], ["reconciling", "~"],
  ["throttled", "<"], ["not known", "?"], ["quiet", "z"], ["retired", "x"], ["on time", "·"],
]);

export const swatch = (mark, attributes = {}) => el("i", { "data-mark": mark, "aria-hidden": "true", ...attributes }, signs.get(mark));
