// The totals, the causes and the map. The server has judged them, and this only filters and draws.
import { chart } from "./chart.js";
import { $, el, patch } from "./dom.js";
import { count, since, span, swatch } from "./words.js";

const causesShown = 8;
const sitesShown = 12;
const causeTablesShown = 3;
const groupTablesShown = 30;

// matching gives the sites that have a job which the filter lets through, each with the names of those.
// A mark stands for itself, and anything else for words that must all be found.
function matching(fleet, filter) {
  const query = filter.trim().toLowerCase().replace(/\s+/g, " ");
  const words = query.split(" ");
  const isMark = fleet.marks.some(({ mark }) => mark === query);
  const sites = new Map();
  for (const site of fleet.sites) {
    const id = site.id.toLowerCase();
    const hasWords = (job) => words.every((word) => `${id} ${site.group} ${job.table} ${job.state} ${job.marks.join(" ")}`.toLowerCase().includes(word));
    const jobs = site.jobs.filter((job) => id === query || (isMark ? job.marks.includes(query) : hasWords(job)));
    if (jobs.length > 0) sites.set(site.id, { ...site, chosen: jobs, isNamed: id === query || words.includes(id) });
  }
  return sites;
}

function drawTotals(fleet) {
  const sitesWith = (mark) => fleet.marks.find((item) => item.mark === mark).sites;
  const total = (name, value, kind = "") => el("div", { "data-key": name }, el("dt", {}, name), el("dd", { class: kind }, value.toLocaleString("en")));
  const marked = (name, mark, kind) => total(name, sitesWith(mark), sitesWith(mark) > 0 ? kind : "");
  const { rows, unknown } = fleet.backlog;
  const tasks = new Set(fleet.tasks?.map((task) => task.task)).size;
  patch($("totals"),
    total("sites", fleet.sites.length),
    marked("need attention", "needs attention", "bad"),
    ["late", "paused", "not loaded"].map((mark) => marked(mark, mark, "noted")),
    total("median lag", span(fleet.median_lag)),
    total("longest lag", span(fleet.longest_lag)),
    unknown === 0 && total("rows queued", rows),
    unknown > 0 && total(`rows queued, not known for ${count(unknown, "job")}`, rows > 0 ? `${rows.toLocaleString("en")} or more` : "unknown"),
    tasks > 0 && total("flows and exports in trouble", tasks, "bad"));
  const troubled = sitesWith("needs attention") + tasks;
  return troubled > 0 ? `(${troubled}) ccdgen` : "ccdgen";
}

// folded shows the first nodes, and the others on request.
function folded(nodes, shown, word) {
  const others = nodes.slice(shown);
  return [nodes.slice(0, shown), others.length > 0 && el("details", { "data-key": "more" }, el("summary", {}, `and ${count(others.length, "more " + word)}`), others)];
}

// foldedTables is folded for a list of names, which it parts with commas.
function foldedTables(names, shown) {
  const texts = names.map((name, i) => (i < names.length - 1 ? `${name}, ` : name));
  return folded(texts, shown, "table");
}

function causeLine(cause, view) {
  const jobs = [...new Set(cause.sites.flatMap((site) => site.jobs))];
  const extent = el("div", { class: "faint extent" },
    cause.sites.length > 0 ? count(cause.sites.length, "site") : "all sites",
    jobs.length > 0 && " · ",
    foldedTables(jobs, causeTablesShown),
    cause.rows && ` · ${count(cause.rows, "row")}`);
  const links = cause.sites.map(({ id }) => el("a", { "data-key": id, "data-site": id, href: view.link(id) }, id));
  return el("div", { class: cause.attention ? "cause problem" : "cause", "data-key": cause.key },
    el("div", {}, el("strong", {}, cause.state), extent, since(cause.since)),
    el("div", {}, el("p", { class: "text" }, cause.text), el("p", { class: "faint" }, cause.remedy),
      cause.varies && el("p", { class: "faint" }, `That is for site ${cause.first}. Each site shows its own.`)),
    el("div", { class: "sites" }, folded(links, sitesShown, "site")));
}

function drawCauses(fleet, sites, view) {
  const isChosen = ({ id, jobs }) => sites.get(id)?.chosen.some((job) => jobs.includes(job.table)) || view.filter === "";
  const causes = fleet.causes
    .map((cause) => ({ ...cause, first: cause.sites[0]?.id, sites: cause.sites.filter(isChosen) }))
    .filter((cause) => cause.sites.length > 0 || cause.first === undefined);
  const lines = (attention) => causes.filter((cause) => cause.attention === attention).map((cause) => causeLine(cause, view));
  patch($("problems"), folded(lines(true), causesShown, "problem"));
  patch($("notices"), folded(lines(false), causesShown, "line"));
}

function tile(site, worst, view) {
  const title = (job) => `${site.id} ${job.table}: ${job.state}, lag ${span(job.lag)}`;
  const cells = site.jobs.map((job) => (site.chosen.includes(job) ? swatch(job.marks[0], { title: title(job) }) : el("i", {})));
  const mark = worst.marks[0];
  const late = Math.max(...site.chosen.map((job) => job.late ?? 0));
  const caption = { "needs attention": worst.state, "late": late > 0 ? `late ${span(late)}` : mark, "on time": "" }[mark] ?? mark;
  return el("a", {
    "class": site.id === view.site ? "tile open" : "tile", "data-key": site.id, "data-site": site.id, "data-worst": mark,
    "href": view.link(site.id), "aria-label": `${site.id}: ${caption || mark}`,
  }, el("b", {}, site.id), el("span", {}, cells), caption && el("small", {}, caption));
}

function drawMap(fleet, sites, view) {
  const marks = fleet.marks.map(({ mark }) => mark);
  const byJob = (a, b) => marks.indexOf(a.marks[0]) - marks.indexOf(b.marks[0]) || fleet.states.indexOf(a.state) - fleet.states.indexOf(b.state);
  const ranked = [...sites.values()].map((site) => ({ site, worst: site.chosen.toSorted(byJob)[0] }));
  ranked.sort((a, b) => b.site.isNamed - a.site.isNamed);
  const groups = [...Map.groupBy(ranked, ({ site }) => site.group)].map(([group, members]) => {
    members.sort((a, b) => b.site.isNamed - a.site.isNamed || byJob(a.worst, b.worst));
    const tables = members[0].site.jobs.map((job) => job.table);
    const tiles = el("div", { class: "tiles" }, members.map(({ site, worst }) => tile(site, worst, view)));
    tiles.style.setProperty("--tables", tables.length);
    const [firstTables, moreTables] = foldedTables(tables, groupTablesShown);
    return el("section", { "data-key": group },
      el("h2", {}, group, el("small", {}, `${count(members.length, "site")}; left to right: `, firstTables)),
      moreTables && el("div", { class: "faint order" }, moreTables),
      tiles);
  });
  patch($("map"), groups.length > 0 ? groups : el("h2", {}, "Nothing matches the filter."));
}

// drawFleet gives the page's title. view has the filter, the open site, and the link to any other.
export function drawFleet(fleet, view) {
  const sites = matching(fleet, view.filter);
  drawCauses(fleet, sites, view);
  patch($("history"), chart("Longest lag", fleet.history));
  patch($("legend"), fleet.marks.map(({ mark }) => el("button", { "type": "button", "value": mark, "aria-pressed": mark === view.filter }, swatch(mark), mark)));
  drawMap(fleet, sites, view);
  return drawTotals(fleet);
}
