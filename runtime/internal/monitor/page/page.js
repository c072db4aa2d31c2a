// Everything from the server enters the page as text nodes or as properties, never as markup.
"use strict";

const refreshMillis = 5000;
const problemsShown = 8;
const sitesPerProblem = 24;
const lagSteps = [[15, "under 15 s"], [60, "under 1 min"], [300, "under 5 min"], [3600, "under 1 h"], [Infinity, "longer"]];
const resting = ["paused", "quiet", "retired"];

const $ = (id) => document.getElementById(id);
const address = new URLSearchParams(location.hash.slice(1));
let fleet = null;
let readAt = null;

function el(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child !== null && child !== ""));
  return node;
}

const count = (n, word) => `${n.toLocaleString("en")} ${word}${n === 1 ? "" : "s"}`;
const rank = (job) => fleet.states.indexOf(job.state);
const troubled = (job) => rank(job) < fleet.attention;
const worst = (site) => Math.min(fleet.attention, ...site.jobs.map(rank));

function span(seconds) {
  if (seconds === null || seconds === undefined) return "unknown";
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86400)} days`;
}

function colour(job, lag) {
  if (troubled(job)) return "attention";
  if (resting.includes(job.state) || job.state === "throttled") return "rest";
  return lag === null ? "unknown" : "lag" + lagSteps.findIndex(([limit]) => lag < limit);
}

function link(site) {
  const to = new URLSearchParams(address);
  site === null ? to.delete("site") : to.set("site", site);
  return "#" + to;
}

// chosen keeps the jobs that match every word of the filter.
function chosen() {
  const words = $("filter").value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (site, job) => words.every((word) => `${site.id} ${site.group} ${job.table} ${job.state}`.toLowerCase().includes(word));
  return fleet.sites.map((site) => ({ ...site, jobs: site.jobs.filter((job) => matches(site, job)), all: site.jobs })).filter((site) => site.jobs.length > 0);
}

function drawTotals() {
  const jobs = fleet.sites.flatMap((site) => site.jobs);
  const lags = jobs.filter((job) => job.lag !== null && !resting.includes(job.state)).map((job) => job.lag).sort((a, b) => a - b);
  const bad = fleet.sites.filter((site) => site.jobs.some(troubled)).length;
  const total = (name, value, className = "") => el("div", {}, el("dt", {}, name), el("dd", { className }, value.toLocaleString("en")));
  $("totals").replaceChildren(
    total("sites", fleet.sites.length),
    total("need attention", bad, bad > 0 ? "bad" : ""),
    total("median lag", span(lags[lags.length >> 1])),
    total("longest lag", span(lags.at(-1))),
    total("rows queued", jobs.reduce((sum, job) => sum + (job.backlog ?? 0), 0)));
  const tasks = new Set(fleet.tasks?.map((task) => task.task)).size;
  if (tasks > 0) $("totals").append(total("flows and exports in trouble", tasks, "bad"));
  document.title = bad + tasks > 0 ? `(${bad + tasks}) ccdgen` : "ccdgen";
}

// drawProblems gives one line to each distinct fault, however many sites have it.
function drawProblems(sites) {
  const problems = new Map();
  const add = (job, site) => {
    const key = JSON.stringify([job.state, job.error, job.remedy]);
    if (!problems.has(key)) problems.set(key, { job, sites: new Set() });
    if (site !== "") problems.get(key).sites.add(site);
  };
  for (const task of fleet.tasks ?? []) add(task, task.site);
  for (const site of sites) site.jobs.filter(troubled).forEach((job) => add(job, site.id));
  const sorted = [...problems.values()].sort((a, b) => ("task" in b.job) - ("task" in a.job) || rank(a.job) - rank(b.job) || b.sites.size - a.sites.size);
  const more = (n, word) => (n > 0 ? el("span", { className: "faint" }, `and ${count(n, word)}`) : "");
  $("problems").replaceChildren(...sorted.slice(0, problemsShown).map(({ job, sites }) => el("div", { className: "problem" },
    el("div", {}, el("strong", { className: "bad" }, job.state), el("p", { className: "faint" }, sites.size > 0 ? count(sites.size, "site") : "all sites")),
    el("div", {}, el("p", {}, job.error ?? ""), el("p", { className: "faint" }, job.remedy ?? "")),
    el("div", { className: "sites" }, [...sites].slice(0, sitesPerProblem).map((id) => el("a", { href: link(id) }, id)), more(sites.size - sitesPerProblem, "more site")),
  )), more(sorted.length - problemsShown, "more problem"));
}

function tile(site) {
  const className = ["tile", site.jobs.some(troubled) ? "troubled" : "", site.id === address.get("site") ? "open" : ""].join(" ").trim();
  const cell = (job) => (site.jobs.includes(job) ? { className: colour(job, job.lag), title: `${site.id} ${job.table}: ${job.state}, lag ${span(job.lag)}` } : {});
  return el("a", { className, href: link(site.id), ariaLabel: `${site.id}: ${fleet.states[Math.min(...site.jobs.map(rank))]}` },
    el("b", {}, site.id), el("span", {}, site.all.map((job) => el("i", cell(job)))));
}

function drawMap(sites) {
  const focused = $("map").contains(document.activeElement) ? document.activeElement.textContent : null;
  const groups = [...Map.groupBy(sites, (site) => site.group)];
  $("map").replaceChildren(...groups.flatMap(([group, members]) => {
    const tables = members[0].all.map((job) => job.table);
    const tiles = el("div", { className: "tiles" }, members.sort((a, b) => worst(a) - worst(b)).map(tile));
    tiles.style.setProperty("--tables", tables.length);
    const order = tables.length > 30 ? count(tables.length, "table") : "left to right: " + tables.join(", ");
    return [el("h2", {}, group, el("small", {}, `${count(members.length, "site")}; ${order}`)), tiles];
  }));
  if (groups.length === 0) $("map").append(el("h2", {}, "Nothing matches the filter."));
  [...$("map").querySelectorAll(".tile")].find((node) => node.textContent === focused)?.focus({ preventScroll: true });
}

function draw() {
  if (fleet === null) return;
  const sites = chosen();
  drawTotals();
  drawProblems(sites);
  drawMap(sites);
  $("footer").textContent = `Read from MySQL at ${readAt.toLocaleTimeString()}. Generated code ${fleet.code}.`;
}

function jobFacts(job) {
  const facts = [`lag ${span(job.lag_seconds)}`, `backlog ${job.backlog}`, `rejects ${job.rejects}`, `schedule ${job.schedule}`,
    `last success ${job.last_success ? new Date(job.last_success).toLocaleString() : "never"}`];
  return [
    el("h3", {}, el("i", { className: colour(job, job.lag_seconds) }), job.table, el("span", { className: troubled(job) ? "bad" : "" }, job.state)),
    el("p", { className: "faint" }, facts.join(" · ")),
    ...[job.error, job.warning, job.throttled, job.note, job.remedy].filter(Boolean).map((text) => el("p", {}, text)),
  ];
}

async function drawDetail() {
  const id = address.get("site"), aside = $("detail");
  aside.hidden = id === null;
  if (id === null || fleet === null) return;
  const close = el("a", { className: "close", href: link(null) }, "Close");
  let site;
  try {
    site = await get("site.json?" + new URLSearchParams({ id }));
  } catch (error) {
    delete aside.dataset.site;
    aside.replaceChildren(close, el("p", { className: "bad" }, error.message));
    return;
  }
  if (id !== address.get("site")) return;
  // A refresh changes only the facts, so that open SQL stays open and in place.
  if (aside.dataset.site !== id) {
    aside.dataset.site = id;
    const file = ({ name, text }) => el("details", {}, el("summary", {}, name), el("pre", {}, text));
    aside.replaceChildren(close, el("h2", {}, `Site ${id} `, el("small", {}, site.group)),
      ...site.jobs.toSorted((a, b) => rank(a) - rank(b)).map((job) => el("section", { className: "job", ariaLabel: job.table },
        el("div", {}), el("details", {}, el("summary", {}, "SQL"), (site.sql[job.table] ?? []).map(file)))));
    aside.scrollIntoView({ block: "nearest" });
  }
  aside.querySelector(".close").href = link(null);
  for (const section of aside.querySelectorAll(".job")) {
    section.firstChild.replaceChildren(...jobFacts(site.jobs.find((job) => job.table === section.ariaLabel)));
  }
}

async function get(path) {
  const reply = await fetch(path, { signal: AbortSignal.timeout(15000) });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}

// A page that cannot be refreshed says so, and loses its colours.
async function refresh() {
  let fault = "";
  try {
    fleet = await get("fleet.json");
    readAt = new Date();
    draw();
    await drawDetail();
  } catch (error) {
    fault = `No status${readAt ? " since " + readAt.toLocaleTimeString() : ""}: ${error.message}`;
  }
  Object.assign($("offline"), { hidden: fault === "", textContent: fault });
  document.body.classList.toggle("stale", fault !== "");
  setTimeout(refresh, refreshMillis);
}

function follow() {
  const now = new URLSearchParams(location.hash.slice(1));
  for (const key of ["site", "filter"]) now.has(key) ? address.set(key, now.get(key)) : address.delete(key);
  $("filter").value = address.get("filter") ?? "";
  draw();
  drawDetail();
}

const swatch = (className, text) => el("span", {}, el("i", { className }), text);
$("legend").append("Lag of each table:", ...lagSteps.map(([, text], i) => swatch("lag" + i, text)),
  swatch("attention", "needs attention"), swatch("rest", "paused, quiet, throttled or retired"), swatch("unknown", "not known"));
$("filter").addEventListener("input", () => {
  address.set("filter", $("filter").value);
  history.replaceState(null, "", "#" + address);
  draw();
});
addEventListener("hashchange", follow);
follow();
refresh();
