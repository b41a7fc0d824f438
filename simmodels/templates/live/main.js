// The page as a whole: opening, saving, downloads, tabs and keys. Start reading here.
import { showAnswer } from "./answer.js";
import { goTo, hasChanges, model, openModel, settled, showFile, undo } from "./model.js";
import { searched } from "./search.js";
import {
  ask,
  byId,
  complain,
  download,
  messagesOf,
  notify,
  post,
  remember,
  showParts,
  showProgress,
  showTab,
} from "./talk.js";

function showDesk(isShown) {
  document.body.classList.toggle("at-desk", isShown);
  byId("desk").hidden = !isShown;
  byId("start").hidden = isShown;
  byId("back").hidden = isShown || !model.name;
}

function begin(work, isResumed = false) {
  notify("");
  showDesk(true);
  showTab(byId("tab-answer"));
  openModel(work, isResumed);
  for (const pane of document.querySelectorAll("[role=tabpanel]")) pane.scrollTop = 0;
  byId("left").querySelector("[aria-selected=true]").focus();
}

async function showStart(resumes = false) {
  const { parts, work } = await post("start", { resumes });
  showParts(parts);
  if (work) begin(work, true);
  else showDesk(false);
}

async function mayLeave() {
  await settled();
  return !hasChanges() || (await ask("leaving")) === "go";
}

async function askForColumns({ headings, failure }) {
  for (const select of byId("columns").querySelectorAll("[data-headings]")) {
    const chosen = select.value;
    select.replaceChildren(new Option("(none)", ""), ...headings.map((each) => new Option(each)));
    select.value = headings.includes(chosen) ? chosen : "";
  }
  byId("unread").textContent = failure;
  byId("unread").hidden = !failure;
  return (await ask("columns")) && new FormData(byId("columns").firstElementChild);
}

async function upload(files, form = new FormData()) {
  for (const file of files) form.append("files", file);
  let last = {};
  showProgress("drafting");
  try {
    for await (last of messagesOf("drop", form)) showProgress("drafting", last.progress);
  } finally {
    showProgress("drafting", null);
  }
  if (last.work) return begin(last.work);
  if (!last.headings) return notify(last.failure);
  const columns = await askForColumns(last);
  if (columns) await upload(files, columns);
}

async function openFiles(files) {
  const limit = Number(byId("files").dataset.limit);
  byId("files").value = "";
  if (files.reduce((sum, file) => sum + file.size, 0) > limit) {
    notify(`That is larger than the limit of ${limit / 1e6} MB.`);
  } else if (files.length && (await mayLeave())) {
    const wasAtDesk = byId("start").hidden;
    notify("");
    await showStart();
    byId("drop").scrollIntoView();
    await upload(files).catch(complain);
    if (wasAtDesk) showDesk(true);
  }
}

/** Saves the model. It asks for a name if there is no file yet, or if that is not to be replaced. */
async function save(why = "") {
  await settled();
  let { name } = model;
  if (why || model.saved === null) {
    byId("why").textContent = why;
    byId("name").value = why ? name.replace(/(\.ya?ml)?$/i, " (mine).yaml") : name;
    byId("theirs").hidden = !why || model.saved === null;
    const choice = await ask("naming");
    if (choice === "theirs" && (await mayLeave())) begin(await post("open", { file: name }));
    if (choice !== "save") return;
    name = byId("name").value.trim();
    if (!/\.ya?ml$/i.test(name)) name += ".yaml";
  }
  try {
    const isRenamed = name !== model.name;
    Object.assign(model, await post("save", { name, text: model.text }));
    showFile();
    if (isRenamed) showAnswer(model.text); // its command has the name in it
  } catch (error) {
    if (!error.isConflict) throw error;
    await save(`${error.message} It will not be overwritten, so give yours another name.`);
  }
}

async function takeAway(button) {
  if (button.ariaBusy) return;
  await settled();
  const { file, chart, search } = button.dataset;
  const request = { task: "download", file, chart, text: model.text };
  button.ariaBusy = "true";
  try {
    for await (const message of messagesOf(
      "task",
      search === "" ? { ...request, ...searched } : request,
    )) {
      if (message.failure) notify(message.failure);
      if (!message.file) continue;
      const bytes = Uint8Array.from(atob(message.file), (letter) => letter.charCodeAt(0));
      download(`${model.name.replace(/\.ya?ml$/i, "")} ${file}`, bytes);
    }
  } finally {
    button.ariaBusy = null;
  }
}

function compareFromHere() {
  remember("baseline", model.text);
  showAnswer(model.text);
  byId("tab-answer").focus();
}

async function press(button) {
  const { open, file, line } = button.dataset;
  if (button.getAttribute("role") === "tab") showTab(button);
  else if (open && (await mayLeave())) begin(await post("open", { [open]: button.value }));
  else if (file) await takeAway(button);
  else if (line) goTo(button.dataset);
  else if (button.id === "save") await save();
  else if (button.id === "undo") await undo();
  else if (button.id === "rebase") compareFromHere();
  else if (button.id === "another") await showStart();
  else if (button.id === "back") showDesk(true);
  else if (button.id === "copy") download(model.name, model.text);
  else if (button.parentElement === byId("notice")) notify("");
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button) press(button).catch(complain);
});

document.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && event.target.matches("[role=tab]")) {
    const tabs = [...event.target.parentElement.querySelectorAll("[role=tab]")];
    const tab = tabs.at((tabs.indexOf(event.target) + step) % tabs.length);
    showTab(tab);
    tab.focus();
  } else if ((event.ctrlKey || event.metaKey) && event.key === "s") {
    event.preventDefault();
    if (model.name && !document.querySelector("dialog[open]")) save().catch(complain);
  } else if ((event.ctrlKey || event.metaKey) && event.key === "z") {
    if (!event.target.matches("input, textarea")) undo(); // those undo their own typing
  }
});

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") openFiles([...event.dataTransfer.files]).catch(complain);
  });
}
byId("files").addEventListener("change", ({ target }) =>
  openFiles([...target.files]).catch(complain),
);

showStart(true).catch(complain);
