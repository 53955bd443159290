// Keeps the page live: fetches it again, and changes only what differs, so that typing and selections survive.
const PERIOD_MS = 1500;
const REST_PER_WORK = 10; // a page that is slow to draw is fetched less often
const PATIENCE_MS = 6000;
const YEAR_S = 365 * 86400;

let timer;
let newestRequest = 0;

export async function refresh() {
  const request = ++newestRequest;
  clearTimeout(timer);
  const began = performance.now();
  const outcome = await fetchPage();
  const rest = Math.min(REST_PER_WORK * (performance.now() - began), PATIENCE_MS);
  if (request !== newestRequest) return;
  if (outcome.page) show(outcome.page);
  const banner = document.getElementById("lost");
  const shownAt = document.querySelector(".clock").dataset.time;
  banner.hidden = !outcome.problem;
  if (outcome.problem) {
    banner.textContent = `${outcome.problem} This page shows ${shownAt}, not now. Trying again.`;
    document.title = "Not live · jamwatch";
  }
  timer = setTimeout(refresh, Math.max(PERIOD_MS, outcome.page ? rest : 0));
}

async function fetchPage() {
  try {
    const address = document.querySelector("main[data-live]") ? location.href : "/pulse";
    const reply = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (reply.status === 401) location.reload();
    if (!reply.ok) return { problem: (await reply.json()).error.message };
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    return page.getElementById("pulse") ? { page } : { problem: "Another server answers at this address." };
  } catch {
    return { problem: "Lost the server." };
  }
}

function show(page) {
  document.title = page.title;
  document.body.dataset.zone = page.body.dataset.zone;
  for (const region of document.querySelectorAll("[data-live]")) morph(region, page.getElementById(region.id));
}

function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  morphChildren(old, [...fresh.childNodes]);
}

function morphChildren(parent, wanted) {
  const key = (node) => `${node.nodeName}#${node.id ?? ""}`;
  const unused = new Map();
  for (const child of [...parent.childNodes].reverse()) {
    if (!unused.has(key(child))) unused.set(key(child), []);
    unused.get(key(child)).push(child);
  }
  const kept = wanted.map((fresh) => unused.get(key(fresh))?.pop());
  for (const child of [...unused.values()].flat()) child.remove();
  // Text moves around the elements, never the reverse: an element that is moved loses the focus.
  let place = parent.firstChild;
  wanted.forEach((fresh, index) => {
    const child = kept[index] ?? fresh;
    if (kept[index]) morph(child, fresh);
    if (kept[index]?.nodeType === Node.ELEMENT_NODE) {
      while (place !== child && place.nodeType !== Node.ELEMENT_NODE) place = place.nextSibling;
    }
    if (child === place) place = place.nextSibling;
    else parent.insertBefore(child, place);
  });
}

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
document.cookie = `jamwatch_zone=${encodeURIComponent(zone)}; path=/; max-age=${YEAR_S}; samesite=lax`;
document.addEventListener("visibilitychange", () => document.hidden || refresh());
timer = setTimeout(refresh, zone === document.body.dataset.zone ? PERIOD_MS : 0);
