// Asks the server, and keeps the address, the focus and the title in step with what is shown.
import { $, patch } from "./dom.js";
import { drawFleet } from "./fleet.js";
import { drawSite } from "./site.js";
import { clock } from "./words.js";

const refreshMillis = 3000;
const answerMillis = 10000;
const narrow = matchMedia("(max-width: 800px)");

let fleet = null;
let readAt = null;
// fault says why the page is out of date, or is empty.
let fault = "";
// panel is the site that is open, opener the link that opened it, and openerY that link's place on the screen.
let panel = null;
let opener = null;
let openerY = 0;

const address = () => new URLSearchParams(location.hash.slice(1));

function withValue(key, value) {
  const to = address();
  if (value) to.set(key, value);
  else to.delete(key);
  return "#" + to;
}

const say = (node, text) => patch(node, document.createTextNode(text));

function draw() {
  const view = { filter: (address().get("filter") ?? "").trim(), site: panel?.id, link: (id) => withValue("site", id) };
  let title = "ccdgen";
  if (fleet !== null) {
    title = drawFleet(fleet, view);
    say($("footer"), `Read from MySQL at ${clock(readAt)}. Generated code ${fleet.code}.`);
  }
  document.title = fault === "" ? title : "No status: ccdgen";
  say($("offline"), fault + (fault !== "" && readAt ? ` This page is from ${clock(readAt)}, and may be wrong by now.` : ""));
  $("offline").hidden = fault === "";
  document.body.classList.toggle("stale", fault !== "");
  document.body.style.setProperty("--banner", $("offline").offsetHeight + "px");

  $("detail").hidden = panel === null;
  // On a phone the panel covers the rest.
  for (const behind of document.querySelectorAll("header, main")) behind.inert = panel !== null && narrow.matches;
  if (panel !== null) drawSite(panel.id, panel.site, fleet?.states ?? [], panel.instead);
}

// get fails in words of our own.
async function get(path) {
  let reply, text;
  try {
    reply = await fetch(path, { signal: AbortSignal.timeout(answerMillis) });
    text = await reply.text();
    if (reply.ok) return JSON.parse(text);
  } catch {
    reply = null;
  }
  if (reply?.status === 404) throw new RangeError("The deployment has no such site.");
  if (reply?.status === 503 && reply.headers.get("Content-Type")?.startsWith("text/plain")) {
    throw new Error(`ccdgen cannot read the status from MySQL: ${text.trim()}.`);
  }
  throw new Error("ccdgen does not answer: run has stopped, or cannot be reached from here.");
}

async function readPanel() {
  const asked = panel;
  if (asked === null) return;
  try {
    asked.site = await get("site.json?" + new URLSearchParams({ id: asked.id }));
  } catch (error) {
    asked.instead = error.message;
    if (error instanceof RangeError) asked.site = undefined;
  }
}

async function refresh() {
  try {
    [fleet] = await Promise.all([get("fleet.json"), readPanel()]);
    readAt = new Date();
    fault = "";
  } catch (error) {
    fault = error.message;
  }
  setTimeout(refresh, refreshMillis);
  draw();
}

function returnFocus(id) {
  const tile = [...document.querySelectorAll(".tile")].find((node) => node.dataset.site === id);
  const place = opener?.isConnected ? opener : tile ?? $("filter");
  if (place === opener) scrollBy(0, place.getBoundingClientRect().y - openerY);
  opener = null;
  place.focus({ preventScroll: true });
  place.scrollIntoView({ block: "nearest" });
}

// follow shows what the address names.
function follow() {
  const was = panel?.id ?? null;
  const id = address().get("site");
  const filter = address().get("filter") ?? "";
  if ($("filter").value !== filter) $("filter").value = filter;
  if (id !== was) panel = id === null ? null : { id, instead: "Reading…" };
  draw();
  if (id === null && was !== null) returnFocus(was);
  if (id !== null) $("detail").focus({ preventScroll: true });
  if (id !== null && id !== was) {
    $("detail").scrollTop = 0;
    readPanel().then(draw);
  }
}

// A link to a bare # would scroll to the top, so the address is changed by hand.
function go(to) {
  history.pushState(null, "", to);
  follow();
}

function filterBy(text) {
  history.replaceState(null, "", withValue("filter", text));
  draw();
}

addEventListener("click", (event) => {
  const link = event.target.closest("a[data-site]");
  const mark = event.target.closest("#legend button");
  if (link && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
    event.preventDefault();
    opener = link;
    openerY = link.getBoundingClientRect().y;
    go(link.getAttribute("href"));
  } else if (mark) {
    $("filter").value = $("filter").value === mark.value ? "" : mark.value;
    filterBy($("filter").value);
  } else if (event.target.closest(".close")) {
    go(withValue("site", null));
  }
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && panel !== null) go(withValue("site", null));
  if (event.key === "Enter" && event.target === $("filter")) document.querySelector(".tile")?.click();
});
$("filter").addEventListener("input", () => filterBy($("filter").value));
narrow.addEventListener("change", draw);
addEventListener("hashchange", follow);
follow();
refresh();
