// Requests to the server, and the few helpers that every part of the page uses.
const GONE =
  "The page has lost its program, which may have been closed, so that was not done. " +
  "To keep your work up to then, download the Model under Take away.";

export const byId = (id) => document.getElementById(id);

/** Keeps a value for this tab, through a reload. */
export function remember(key, value) {
  try {
    sessionStorage.setItem(location.pathname + key, JSON.stringify(value));
  } catch {
    sessionStorage.removeItem(location.pathname + key); // it is too large
  }
}

export const recall = (key) => JSON.parse(sessionStorage.getItem(location.pathname + key));

/** A refusal by the server, in words for the user. */
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.isConflict = status === 409;
  }
}

async function send(path, body, signal) {
  const isForm = body instanceof FormData;
  const headers = isForm ? {} : { "Content-Type": "application/json" };
  const content = isForm ? body : JSON.stringify({ work: recall("work"), ...body });
  const response = await fetch(path, { method: "POST", headers, body: content, signal });
  if (!response.ok) throw new Refusal((await response.json()).failure, response.status);
  return response;
}

export async function post(path, body = {}) {
  return (await send(path, body)).json();
}

/** The messages of a task, as they come. */
export async function* messagesOf(path, body, signal) {
  const response = await send(path, body, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop();
    for (const line of lines) {
      signal?.throwIfAborted();
      yield JSON.parse(line);
    }
  }
}

/** Shows a line above the page, or with no text takes it away. */
export function notify(text) {
  byId("notice").firstElementChild.textContent = text;
  byId("notice").hidden = !text;
}

export function complain(error) {
  if (error instanceof Refusal) notify(error.message);
  else if (error.name !== "AbortError") {
    notify(GONE);
    for (const part of document.querySelectorAll(".part")) part.classList.add("stale");
  }
}

/** Puts HTML from the server, which has escaped the user's text, where it belongs. */
export function showParts(parts = {}) {
  for (const [id, html] of Object.entries(parts)) {
    byId(id).innerHTML = html;
    byId(id).classList.remove("stale");
  }
}

/** Shows a bar at a share from 0 to 1, or moving if that is not known; with null, hides it. */
export function showProgress(id, share) {
  byId(id).hidden = share === null;
  if (share > 0 && share < 1) byId(id).value = share;
  else byId(id).removeAttribute("value");
}

/** Shows a dialog, and gives the value of the button that closed it. */
export function ask(id) {
  const dialog = byId(id);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }),
  );
}

export function showTab(tab) {
  for (const each of tab.parentElement.querySelectorAll("[role=tab]")) {
    each.setAttribute("aria-selected", each === tab);
    each.tabIndex = each === tab ? 0 : -1;
    byId(each.getAttribute("aria-controls")).hidden = each !== tab;
  }
}

/** What a field holds: a number with the unit beside it, or any other text as it was typed. */
export function amountIn(field) {
  const [control, unit] = field.querySelectorAll("input, select");
  const typed = control.value.trim();
  const isBare = /^-?[\d.,]*$/.test(typed);
  if (unit) unit.hidden = !isBare;
  return unit && isBare && typed ? typed + unit.value : typed;
}

export function download(name, content) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content]));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
