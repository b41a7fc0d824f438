// Plays the replay. All that it shows is looked up in the lists that replay/frames.py wrote.
const part = (name) => document.getElementById(`replay-${name}`);
const root = document.getElementById("replay");
const data = JSON.parse(part("data").textContent);
const start = data.times[0];
const SECONDS_OF_A_MOVE = 0.35;
const LONGEST_LULL = 2; // in seconds; a line at rest skips ahead to what happens next

let now = start;
let shownFrame = -1;
let isPlaying = false;
let lastTick = 0;
let request = 0;
let followed = 0; // the number of a job

/** The index of the last item that is not above the value, or -1. The items are in order. */
function lastUpTo(items, value) {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

function countAt(index, frame) {
  const count = data.counts[index];
  return count.values[lastUpTo(count.from, frame)];
}

function underWay(records, frame) {
  return records.filter(([from, until]) => from <= frame && frame < until);
}

function describeJob(job, type) {
  return data.types[type] ? `job ${job} (${data.types[type]})` : `job ${job}`;
}

function drawQueue(box, waiting) {
  box.querySelectorAll(".queue span").forEach((slot, place) => {
    const [, , job, type] = waiting[place] ?? [];
    slot.title = job ? describeJob(job, type) : "";
    slot.textContent = data.signs[type] ?? "";
    slot.dataset.type = type ?? "";
    if (job) slot.dataset.job = job;
    else delete slot.dataset.job;
    slot.classList.toggle("followed", job === followed);
  });
}

/** `visits` are those under way at the phase. */
function drawChannels(box, spans, visits, frame) {
  const hasBatches = data.batches.includes(Number(box.dataset.node));
  const isFilling = hasBatches && visits.some(([, , , , started]) => started > frame);
  box.querySelectorAll(".channels span").forEach((tile, place) => {
    const span = spans.find(([, , , , channel]) => channel === place + 1);
    const [, , job, type, , stateIndex = data.starved, part] = span ?? [];
    const state = data.states[stateIndex];
    const batch = visits.filter(([, , , on, started]) => on === place + 1 && started <= frame);
    const others = hasBatches ? batch.map(([, , number]) => number) : [];
    const jobs = [...new Set([job, ...others])].filter(Boolean).sort((a, b) => a - b);
    const pool = state.name === "resource_wait" ? data.pools[part] : "";
    const fills = isFilling && stateIndex === data.starved;
    const words = fills
      ? "waiting for a batch to fill"
      : pool
        ? `waiting for ${pool}`
        : state.words;
    const endings = jobs.map((number) => String(number).slice(-3)); // the title has them whole
    const size = jobs.length > 1 && `×${jobs.length}`;
    const holds = size ? `jobs ${jobs.join(", ")}` : job && describeJob(job, type);
    const shown = [state.symbol, size, ...endings, pool && `for ${pool}`, fills && "filling"];
    tile.textContent = shown.filter(Boolean).join(" ");
    tile.title = [`Channel ${place + 1}: ${words}`, holds].filter(Boolean).join(", ");
    tile.dataset.state = state.name;
    tile.dataset.words = words;
    if (job) tile.dataset.job = job;
    else delete tile.dataset.job;
    tile.classList.toggle("followed", jobs.includes(followed));
  });
}

/** Where the followed job is in a box, in words; nothing if it is not there. */
function whereabouts(box, visits, frame) {
  const visit = visits.find(([, , job]) => job === followed);
  box.classList.toggle("followed", Boolean(visit));
  if (!visit) return "";
  const onChannel = box.querySelector(".channels .followed")?.dataset.words;
  const state = onChannel ?? (visit[4] > frame ? "in the queue" : "under way");
  return `at ${box.getAttribute("aria-label")}, ${state}`;
}

function drawFrame(frame) {
  for (const figure of root.querySelectorAll("[data-count]")) {
    figure.textContent = countAt(figure.dataset.count, frame).toLocaleString("en");
  }
  for (const gauge of root.querySelectorAll("[data-level]")) {
    gauge.value = countAt(gauge.dataset.level, frame);
  }
  const places = [];
  for (const box of root.querySelectorAll(".box")) {
    const visits = underWay(data.visits[box.dataset.node] ?? [], frame);
    drawQueue(box, underWay(data.queues[box.dataset.node] ?? [], frame));
    drawChannels(box, underWay(data.channels[box.dataset.node] ?? [], frame), visits, frame);
    places.push(whereabouts(box, visits, frame));
  }
  const where =
    places.filter(Boolean).join("; and ") || "not at any phase: it has left, or is yet to come";
  part("status").textContent = followed ? `Job ${followed} is ${where}.` : "";
}

/** A move takes no time in the model. Its dot runs along the arrow just after it. */
function drawMoves(frame) {
  const arrows = [...root.querySelectorAll(".arrows")].find((own) => own.clientWidth);
  arrows?.querySelectorAll("path").forEach((path, way) => {
    const latest = data.moves[way][lastUpTo(data.moves[way], frame)];
    const done = (now - data.times[latest]) / part("speed").value / SECONDS_OF_A_MOVE;
    const dot = path.nextElementSibling;
    const isMoving = isPlaying && done < 1;
    dot.style.visibility = isMoving ? "visible" : "hidden";
    if (isMoving) {
      const point = path.getPointAtLength(done * path.getTotalLength());
      dot.setAttribute("transform", `translate(${point.x} ${point.y})`);
    }
  });
}

function clockText() {
  if (!data.secondsPerUnit) {
    const places = Math.min(Math.max(4 - Math.floor(Math.log10(data.end - start)), 0), 20);
    const digits = { minimumFractionDigits: places, maximumFractionDigits: places };
    return `time ${now.toLocaleString("en", digits)} ${data.unit}`;
  }
  const seconds = Math.floor(now * data.secondsPerUnit + 1e-6);
  const ofDay = new Date((seconds % 86400) * 1000).toISOString().slice(11, 19);
  const day = Math.floor(seconds / 86400);
  return data.days[day]
    ? `${data.days[day]} ${ofDay}`
    : `day ${(day + 1).toLocaleString("en")}, ${ofDay}`;
}

function show(time) {
  now = Math.min(Math.max(time, start), data.end);
  const frame = lastUpTo(data.times, now);
  if (frame !== shownFrame) drawFrame(frame);
  shownFrame = frame;
  drawMoves(frame);
  part("clock").textContent = clockText();
  part("time").value = now;
  part("time").setAttribute("aria-valuetext", clockText());
}

function tick(milliseconds) {
  const speed = Number(part("speed").value);
  const seconds = Math.min((milliseconds - lastTick) / 1000, 0.25); // a hidden tab stands still
  const next = data.times[shownFrame + 1] ?? data.end;
  const isLull = countAt(data.working, shownFrame) === 0 && next - now > LONGEST_LULL * speed;
  show(isLull ? next - (LONGEST_LULL * speed) / 2 : now + Math.max(seconds, 0) * speed);
  lastTick = milliseconds;
  if (now < data.end) request = requestAnimationFrame(tick);
  else setPlaying(false);
}

function setPlaying(wanted) {
  isPlaying = wanted;
  part("play").textContent = wanted ? "Pause" : "Play";
  cancelAnimationFrame(request);
  show(wanted && now >= data.end ? start : now);
  lastTick = performance.now();
  if (wanted) request = requestAnimationFrame(tick);
}

function stepTo(frame) {
  setPlaying(false);
  show(data.times[Math.max(frame, 0)] ?? data.end);
}

/** Marks a job from now on. If it is not in the line, the replay goes to when it comes. */
function follow(job) {
  followed = job || 0;
  part("job").value = followed || "";
  const visits = Object.values(data.visits)
    .flat()
    .filter(([, , number]) => number === followed);
  if (visits.length && !underWay(visits, shownFrame).length) {
    stepTo(Math.min(...visits.map(([from]) => from)));
  }
  drawFrame(shownFrame);
  if (followed && !visits.length) {
    part("status").textContent = `Job ${followed} is not in this stretch of the run.`;
  }
}

/** The number from 0 of a day such as "day 3" or "Thu". A name means the next such day, if any. */
function readDay(text) {
  const today = Math.floor((now * data.secondsPerUnit) / 86400);
  const numbered = text.match(/^d(?:ay)?\s*(\d+)$/i);
  if (!text) return today;
  if (numbered) return numbered[1] - 1;
  const wanted = text.toLowerCase().replace(/^([a-z]{3})[a-z]*/, "$1");
  const named = Object.keys(data.days).filter((day) =>
    ` ${data.days[day]} `.toLowerCase().includes(` ${wanted} `),
  );
  return Number(named.find((day) => day >= today) ?? named[0]);
}

/** Reads a time as the clock shows it. Without its day, it is of the day that is shown. */
function readTime(text) {
  const clock = text.trim().match(/^(?:(.*?)[\s,]+)?(\d+):(\d\d)(?::(\d\d))?$/);
  if (!data.secondsPerUnit) return Number.parseFloat(text.replace(/time|,(?=\d{3})/g, ""));
  if (!clock) return Number.NaN;
  const [, day = "", hours, minutes, seconds = 0] = clock;
  const days = readDay(day);
  return (days * 86400 + hours * 3600 + minutes * 60 + Number(seconds)) / data.secondsPerUnit;
}

function goTo(text) {
  const time = readTime(text);
  if (Number.isNaN(time)) {
    part("status").textContent = `Write the time as the clock does: ${clockText()}.`;
    return;
  }
  setPlaying(false);
  show(time);
  drawFrame(shownFrame);
  const edge = time < now ? "begins" : "ends";
  if (now !== time) part("status").textContent = `The replay ${edge} at ${clockText()}.`;
}

part("goto").addEventListener("change", (event) => goTo(event.target.value));
part("job").addEventListener("change", (event) => follow(Number.parseInt(event.target.value, 10)));
root.addEventListener("click", (event) => {
  if (event.target.dataset.job) follow(Number(event.target.dataset.job));
});
window.addEventListener("pageshow", () => show(now)); // a browser may restore the slider
part("play").addEventListener("click", () => setPlaying(!isPlaying));
part("next").addEventListener("click", () => stepTo(shownFrame + 1));
part("back").addEventListener("click", () =>
  stepTo(now > data.times[shownFrame] ? shownFrame : shownFrame - 1),
);
part("time").addEventListener("input", (event) => show(Number(event.target.value)));
part("time").min = start;
part("time").max = data.end;
root.hidden = false;
show(data.times[data.opening]);
