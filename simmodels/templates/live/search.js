// Find the best: reads the question from its form, follows the search, and applies the winner.
import { change, model, settled } from "./model.js";
import {
  amountIn,
  byId,
  complain,
  messagesOf,
  post,
  recall,
  remember,
  showParts,
  showProgress,
  showTab,
} from "./talk.js";

/** The last search that came to an answer: the model's text, and the question. */
export const searched = { text: "", question: null };
let best = {};
let running = new AbortController();

function say(text) {
  byId("verdict").textContent = text;
  byId("verdict").hidden = !text;
}

function readQuestion() {
  const question = { vary: {}, require: [] };
  for (const row of byId("question").querySelectorAll("[data-vary]")) {
    const [tick, low, high] = row.querySelectorAll("input");
    if (tick.checked) question.vary[row.dataset.vary] = `${low.value}..${high.value}`;
  }
  for (const row of byId("question").querySelectorAll("[data-require]")) {
    if (amountIn(row)) question.require.push(row.dataset.require + amountIn(row));
  }
  const [direction, metric] = byId("goal").value.split(" ");
  if (metric) question[direction] = metric;
  else if (direction) [question.minimize] = Object.keys(question.vary);
  return question;
}

function whatIsMissing({ vary, require }) {
  const count = Object.keys(vary).length;
  if (count === 0) return "Tick at least one thing that may change.";
  if (byId("goal").value !== "fewest") return "";
  if (count > 1) return "For the fewest, tick only one thing. To weigh several, give them prices.";
  return require.length ? "" : "Add a requirement, or the fewest is simply the lowest number.";
}

function offer(settings = {}) {
  best = settings;
  const words = Object.entries(best).map(([path, value]) => {
    const label = byId(`vary-${path}`)?.parentElement.textContent.trim() ?? path;
    return `${label}: ${value}`;
  });
  byId("apply").textContent = `Use this design (${words.join("; ")})`;
  byId("apply").hidden = words.length === 0;
}

function clear() {
  running.abort();
  searched.question = null;
  byId("of-search").hidden = true;
  showParts({ found: "" });
  offer();
  say("");
}

function showRunning(isRunning) {
  byId("find").hidden = isRunning;
  byId("stop").hidden = !isRunning;
  showProgress("searching", isRunning ? undefined : null);
}

async function find(event) {
  event.preventDefault();
  await settled();
  const request = { text: model.text, question: readQuestion() };
  if (whatIsMissing(request.question)) return say(whatIsMissing(request.question));
  clear();
  running = new AbortController();
  const { signal } = running;
  showRunning(true);
  byId("stop").focus();
  let verdict = "Stopped before any design had been measured.";
  try {
    for await (const message of messagesOf("task", { task: "search", ...request }, signal)) {
      showProgress("searching", message.progress);
      showParts(message.parts);
      if (message.best) offer(message.best);
      if (message.parts) Object.assign(searched, request);
      if (message.parts) remember("search", { request, ...message });
      verdict = message.failure ?? message.stopped ?? (message.parts ? "" : verdict);
    }
    say(verdict);
    byId("of-search").hidden = !searched.question;
    if (!byId("pane-best").hidden) byId("outcome").focus({ preventScroll: true });
    byId("outcome").scrollIntoView();
  } catch (error) {
    complain(error);
  }
  if (signal === running.signal) showRunning(false);
}

byId("ask").addEventListener("submit", find);
byId("stop").addEventListener("click", () => post("stop", { task: "search" }).catch(complain));
byId("apply").addEventListener("click", async () => {
  await change({ edit: "apply", at: [], value: best });
  showTab(byId("tab-answer"));
  byId("tab-answer").focus();
});

function tellIfOld() {
  if (!searched.question) return;
  const isOld = model.text !== searched.text;
  say(isOld ? "This search is of the line before your latest changes." : "");
}

document.addEventListener("model-changed", tellIfOld);
document.addEventListener("model-opened", () => {
  clear();
  const earlier = recall("search");
  if (!earlier) return;
  Object.assign(searched, earlier.request);
  showParts(earlier.parts);
  offer(earlier.best);
  byId("of-search").hidden = false;
  tellIfOld();
});
