// Asks for the answer to a text, and shows it or the mistakes that are in the way.
import { byId, complain, messagesOf, recall, showParts, showProgress } from "./talk.js";

const PARTS = ["glance", "replay", "charts", "figures"];
const A_LONG_RUN = 4000; // milliseconds
let running = new AbortController();
let problems = [];

/** The loader's messages follow the name of a setting, which a field's own label replaces. */
function sentenceOf(message) {
  if (/^(is|has|must|cannot|names) /.test(message)) return `This ${message}.`;
  return `${message[0].toUpperCase()}${message.slice(1)}.`;
}

/** Marks each mistake at its field and at its line. The form may have been drawn anew. */
export function markProblems() {
  for (const hint of byId("form").querySelectorAll("[data-hint]")) {
    const id = hint.id.replace(/-hint$/, "");
    const own = problems.filter((problem) => problem.field === id);
    hint.textContent = own.map(({ message }) => sentenceOf(message)).join(" ") || hint.dataset.hint;
    byId(id).setAttribute("aria-invalid", own.length > 0);
  }
  const faulty = new Set(problems.map((problem) => problem.line));
  const numbers = byId("yaml")
    .value.split("\n")
    .map((_, k) => (faulty.has(k + 1) ? `<mark>${k + 1}</mark>` : k + 1));
  byId("numbers").innerHTML = numbers.join("\n");
  byId("numbers").scrollTop = byId("yaml").scrollTop;
}

function paragraph(...children) {
  const element = document.createElement("p");
  element.append(...children);
  return element;
}

function describe({ message, setting, line, field }) {
  if (!(field || line)) return paragraph([setting, message].filter(Boolean).join(": "));
  const link = document.createElement("button");
  link.className = "link";
  link.textContent = [setting, line && `line ${line}`].filter(Boolean).join(", ");
  Object.assign(link.dataset, { line: line ?? 1, field: field ?? "" });
  return paragraph(link, ` ${message}`);
}

function showProblems(found) {
  problems = found;
  const title = document.createElement("b");
  title.textContent = "The model cannot run as it is.";
  const old = byId("glance").firstChild
    ? " The greyed answer is old, from before this change."
    : "";
  byId("problems").replaceChildren(paragraph(title, old), ...found.map(describe));
  byId("problems").hidden = found.length === 0;
  markProblems();
}

export function clearAnswer() {
  for (const id of PARTS) byId(id).replaceChildren();
  showProblems([]);
}

/** Drops the run under way, and starts one for this text. */
export async function showAnswer(text) {
  running.abort();
  running = new AbortController();
  const { signal } = running;
  for (const id of PARTS) byId(id).classList.add("stale");
  showProgress("running");
  const request = { task: "answer", text, baseline: recall("baseline") ?? undefined };
  byId("long").hidden = true;
  const slow = setTimeout(() => {
    byId("long").hidden = false;
  }, A_LONG_RUN);
  signal.addEventListener("abort", () => clearTimeout(slow));
  try {
    for await (const message of messagesOf("task", request, signal)) {
      if (message.problems) showProblems(message.problems);
      if (message.failure) showProblems([{ message: message.failure }]);
      if (message.command) byId("command").textContent = message.command;
      showProgress("running", message.progress);
      showParts(message.parts);
    }
  } catch (error) {
    complain(error);
  }
  if (signal.aborted) return;
  clearTimeout(slow);
  showProgress("running", null);
  byId("long").hidden = true;
}
