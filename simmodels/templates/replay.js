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
  });
}

function drawChannels(box, spans) {
  box.querySelectorAll(".channels span").forEach((tile, place) => {
    const span = spans.find(([, , , , channel]) => channel === place + 1);
    const [, , job, type, , stateIndex = data.starved, jobs] = span ?? [];
    const state = data.states[stateIndex];
    const ending = job > 999 ? String(job).slice(-3) : job; // the title has the whole number
    const load = jobs > 1 ? `×${jobs}` : ending || "";
    const holds = jobs > 1 ? `, ${jobs} jobs` : job ? `, ${describeJob(job, type)}` : "";
    tile.textContent = `${state.symbol} ${load}`;
    tile.title = `Channel ${place + 1}: ${state.words}${holds}`;
    tile.dataset.state = state.name;
  });
}

function drawFrame(frame) {
  for (const figure of root.querySelectorAll("[data-count]")) {
    figure.textContent = countAt(figure.dataset.count, frame).toLocaleString("en");
  }
  for (const gauge of root.querySelectorAll("[data-level]")) {
    gauge.value = countAt(gauge.dataset.level, frame);
  }
  for (const box of root.querySelectorAll(".box")) {
    drawQueue(box, underWay(data.queues[box.dataset.node] ?? [], frame));
    drawChannels(box, underWay(data.channels[box.dataset.node] ?? [], frame));
  }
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
  return `day ${(Math.floor(seconds / 86400) + 1).toLocaleString("en")}, ${ofDay}`;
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
