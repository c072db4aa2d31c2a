// A history of lag.
import { el, svg } from "./dom.js";
import { clock, span } from "./words.js";

const width = 600;
const height = 48;
// Samples that are further apart than gapSeconds are not joined: nothing is known of the time between.
const gapSeconds = 45;
const leastSeconds = 60;
const leastLag = 10;

export function chart(title, samples) {
  if (!samples?.length) return el("figure", {}, el("figcaption", {}, `${title}: nothing is known yet`));
  const last = samples.at(-1);
  const peak = samples.reduce((a, b) => (b.lag > a.lag ? b : a));
  const seconds = Math.max(leastSeconds, last.at - samples[0].at);
  const top = Math.max(leastLag, peak.lag);
  const point = ({ at, lag }) => `${(width * (1 - (last.at - at) / seconds)).toFixed(1)} ${(height * (1 - lag / top)).toFixed(1)}`;
  const steps = samples.map((sample, i) => (i > 0 && sample.at - samples[i - 1].at <= gapSeconds ? `L${point(sample)}` : `M${point(sample)}h0`));
  return el("figure", {},
    el("figcaption", {}, `${title}: ${span(last.lag)}, and at most ${span(peak.lag)}, at ${clock(1000 * peak.at)}`),
    svg("svg", { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", "aria-hidden": "true" }, svg("path", { d: steps.join("") })),
    el("div", { class: "axis faint" }, el("span", {}, clock(1000 * (last.at - seconds))), el("span", {}, `0 to ${span(top)}`), el("span", {}, clock(1000 * last.at))));
}
