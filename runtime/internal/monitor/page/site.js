// The panel of one site.
import { chart } from "./chart.js";
import { $, el, patch } from "./dom.js";
import { clock, count, since, span, swatch } from "./words.js";

function backlog(job) {
  if (job.backlog === null) return "backlog unknown";
  return `backlog ${job.backlog.toLocaleString("en")}${job.backlog_stale ? " or more" : ""}`;
}

function rejects({ table, column, reason, rows, since: first }) {
  const why = [column && `column ${column}`, reason || "older rejects, which rejects list shows"].filter(Boolean).join(": ");
  return el("div", { "data-key": JSON.stringify([table, column, reason]) }, el("p", {}, `${count(rows, "row")} of ${table} rejected: `, why), since(first));
}

function section(job, files) {
  const facts = [
    job.marks.join(", "), `lag ${span(job.lag_seconds)}`, `schedule ${job.schedule}`, backlog(job),
    `last success ${job.last_success ? clock(job.last_success) : "never"}`,
  ];
  const said = ["error", "warning", "throttled", "note", "remedy"].filter((kind) => job[kind]);
  const file = ({ name, text }) => el("details", { "data-key": name }, el("summary", {}, name), el("pre", { tabindex: 0 }, text));
  return el("section", { "class": "job", "data-key": job.table, "aria-label": job.table },
    el("h3", {}, swatch(job.marks[0]), job.table, el("span", { class: job.marks[0] === "needs attention" ? "bad" : "" }, job.state)),
    el("p", { class: "faint" }, facts.join(" · ")),
    since(job.since),
    said.map((kind) => el("p", { "class": kind, "data-key": kind }, job[kind])),
    (job.reject_reasons ?? []).map(rejects),
    el("details", { "data-key": "sql" }, el("summary", {}, "SQL"), (files ?? []).map(file)));
}

// drawSite takes a site, or else what to say in its place.
export function drawSite(id, site, states, instead) {
  const jobs = site?.jobs.toSorted((a, b) => states.indexOf(a.state) - states.indexOf(b.state));
  $("detail").ariaLabel = `Site ${id}`;
  patch($("detail"),
    el("button", { class: "close", type: "button" }, "Close"),
    el("h2", {}, `Site ${id} `, el("small", {}, site?.group)),
    site ? el("div", { "data-key": id }, chart("Lag", site.history), jobs.map((job) => section(job, site.sql[job.table]))) : el("p", {}, instead));
}
