// Buttons and forms. Each says in its data attributes which REST call it makes.
import { refresh } from "./live.js";

const TOAST_MS = 6000;
const LONGEST_REPLY = 20000;
let toastTimer;

function toast(message, state) {
  const box = document.getElementById("toast");
  Object.assign(box, { textContent: message, className: state, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), TOAST_MS);
}

async function act({ path, method, confirm: question, done }, body) {
  if (question && !confirm(question)) return;
  try {
    const reply = await fetch(path, { method, body, headers: { "Content-Type": "application/json" } });
    if (!reply.ok) toast((await reply.json()).error.message, "problem");
    else if (done) toast(done, "healthy");
  } catch {
    toast("The server did not answer. The change may not have been made.", "problem");
  }
  refresh();
}

function filter(form) {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value !== ""));
  history.replaceState(null, "", `${location.pathname}?${query}`.replace(/\?$/, ""));
  refresh();
}

async function tryOperation(form) {
  const query = new URLSearchParams();
  let path = form.dataset.try;
  for (const { name, value, dataset } of form.querySelectorAll("input")) {
    if (dataset.place === "path") path = path.replace(`{${name}}`, encodeURIComponent(value));
    else if (value) query.set(name, value);
  }
  const { method, type } = form.dataset;
  const body = form.querySelector("textarea")?.value;
  const shown = form.querySelector(".reply");
  shown.hidden = false;
  try {
    const reply = await fetch(`${path}?${query}`, { method, body, headers: type ? { "Content-Type": type } : {} });
    shown.textContent = `${reply.status}\n${(await readable(reply)).slice(0, LONGEST_REPLY)}`;
  } catch {
    shown.textContent = "The server did not answer.";
  }
}

async function readable(reply) {
  const type = reply.headers.get("Content-Type") ?? "";
  if (type === "application/json") return JSON.stringify(await reply.json(), null, 2);
  return type.startsWith("text/") ? reply.text() : `${(await reply.blob()).size} bytes ${type}`;
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button[data-path]");
  if (button) act(button.dataset, button.dataset.body);
});

document.addEventListener("input", ({ target }) => {
  if (target.form?.matches("[data-filter]")) filter(target.form);
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.matches("[data-filter]")) filter(form);
  else if (form.matches("[data-path]")) act(form.dataset, JSON.stringify(Object.fromEntries(new FormData(form))));
  else if (form.matches("[data-try]")) tryOperation(form);
  else return;
  event.preventDefault();
});
