// The model that is open: its text, its form, and the changes that the user makes in either.
import { clearAnswer, markProblems, showAnswer } from "./answer.js";
import { amountIn, byId, complain, notify, post, recall, remember, showTab } from "./talk.js";

const PAUSE = 60; // milliseconds after a keystroke, in which the next may come
const STEPS_KEPT = 100; // of Undo, through a reload

export const model = { name: "", text: "", saved: null, opened: "" };
let past = []; // the texts to go back to
let typingIn = null; // the field whose keystrokes all change the last of those
let pending = 0;
let unshown = null; // the last reply, while further changes wait
let queue = Promise.resolve();

export const hasChanges = () => model.text !== (model.saved ?? model.opened);

/** Waits until every change so far is in the text. */
export const settled = () => queue;

export function showFile() {
  const unsaved = model.saved === null ? "Not saved yet" : "Unsaved changes";
  byId("file").textContent = model.name;
  byId("saving").textContent = model.text === model.saved ? "Saved" : unsaved;
  byId("undo").disabled = past.length === 0;
  document.title = `${model.name} – simmodels`;
}

/** Draws the form anew, but for the part that is being typed in. */
function showForm(html, keepsFocus) {
  const fresh = document.createElement("div");
  fresh.innerHTML = html ?? "<p>The text has a mistake. Mend it under YAML, or press Undo.</p>";
  const old = [...byId("form").children];
  if (!keepsFocus || old.length !== fresh.children.length) {
    byId("form").replaceChildren(...fresh.children);
    return;
  }
  [...fresh.children].forEach((part, k) => {
    if (!old[k].matches(":focus-within, :active")) old[k].replaceWith(part);
  });
}

/** Draws the search's choices anew, with what was ticked and typed. */
function showQuestion(html) {
  const touched = [...byId("question").querySelectorAll("[data-touched]")];
  byId("question").innerHTML = html;
  for (const { id, value, checked } of touched) {
    const control = byId(id);
    if (control) Object.assign(control, { value, checked }).dataset.touched = "";
  }
}

function show({ text, form, question }, keepsFocus) {
  model.text = text;
  if (byId("yaml").value !== text) byId("yaml").value = text;
  showForm(form, keepsFocus);
  if (question) showQuestion(question);
  markProblems();
  showFile();
  showAnswer(text);
}

/** Shows a model. With `isResumed`, it is the one that this tab had before a reload. */
export function openModel(work, isResumed) {
  remember("work", work.number);
  if (!isResumed) for (const key of ["past", "baseline", "search"]) remember(key, null);
  Object.assign(model, { name: work.name, saved: work.saved, opened: work.opened });
  past = recall("past") ?? [];
  typingIn = null;
  clearAnswer();
  byId("question").replaceChildren();
  showTab(byId(work.form ? "tab-form" : "tab-yaml"));
  show(work);
  document.dispatchEvent(new Event("model-opened"));
}

/**
 * Makes a change, after those that came before it.
 *
 * Each keystroke in a field changes the text from before the first. So a field that is emptied on
 * the way keeps its place and its comment, and Undo takes back all of the typing.
 */
export function change(request, field = null) {
  const turn = ++pending;
  const paused = field && new Promise((resolve) => setTimeout(resolve, PAUSE));
  queue = queue.then(async () => {
    await paused;
    if (field?.dataset.turn > turn) return;
    const goesOn = field && field === typingIn;
    const base = goesOn ? past.at(-1) : model.text;
    try {
      const reply = await post("edit", { text: base, ...request });
      if (!(goesOn || request.isUndo)) past.push(base);
      remember("past", past.slice(-STEPS_KEPT));
      typingIn = field;
      model.text = reply.text;
      notify("");
      unshown = reply;
      document.dispatchEvent(new Event("model-changed"));
    } catch (error) {
      if (!request.edit) model.text = request.text; // so that it can still be downloaded
      complain(error);
    }
    if (turn === pending && unshown) {
      show(unshown, Boolean(field));
      unshown = null;
    }
  });
  if (field) field.dataset.turn = turn;
  return queue;
}

export async function undo() {
  await settled();
  if (past.length) await change({ text: past.pop(), isUndo: true });
}

function requestOf(control, value) {
  return { edit: control.dataset.edit, at: JSON.parse(control.dataset.at), value };
}

function focusOn(id) {
  const lastPrice = [...byId("form").querySelectorAll(".prices input")].at(-1);
  const wanted = id === "last-price" ? lastPrice : byId(id);
  const control = wanted?.disabled ? wanted.parentElement.querySelector("input") : wanted;
  control?.focus();
  control?.select?.();
}

/** Goes to a field if there is one in sight, and else to the line of the text. */
export function goTo({ field, line }) {
  if (field && !byId("pane-form").hidden) return focusOn(field);
  showTab(byId("tab-yaml"));
  const lines = byId("yaml").value.split("\n");
  const begin = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
  byId("yaml").focus();
  byId("yaml").setSelectionRange(begin, begin + (lines[line - 1] ?? "").length);
  byId("yaml").scrollTop =
    (line - 6) * Number.parseFloat(getComputedStyle(byId("yaml")).lineHeight);
}

byId("form").addEventListener("input", async ({ target }) => {
  const field = target.closest(".field");
  if (!field) return;
  const isChoice = field.classList.contains("choice");
  await change(requestOf(field, amountIn(field)), isChoice ? null : field);
  if (isChoice) focusOn(target.id);
});

byId("form").addEventListener("click", async ({ target }) => {
  if (!target.matches("button[data-edit]")) return;
  await change(requestOf(target, (byId(target.dataset.from) ?? target).value));
  focusOn(target.dataset.then);
});

byId("yaml").addEventListener("input", ({ target }) => change({ text: target.value }, target));
byId("yaml").addEventListener("scroll", ({ target }) => {
  byId("numbers").scrollTop = target.scrollTop;
});
byId("question").addEventListener("input", ({ target }) => {
  target.dataset.touched = "";
  const tick = target.closest("[data-vary]")?.querySelector("[type=checkbox]");
  if (tick && tick !== target) Object.assign(tick, { checked: true }).dataset.touched = "";
});
