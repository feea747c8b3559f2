// Which rows the timeline has, and where each one is.

const LINE = 18, PADDING = 8, DIVIDER = 20;
const IDLE_MS = 1000;
const PHASES = {
  play: "the scenario's steps",
  heal: "the last step is done, and things settle",
  probe: "everything is reconciled again, to find missed wake-ups",
  teardown: "what the scenario made is deleted",
};

const view = {
  all: false,
  object: -1,
  opened: new Set(),
  // revealed holds steps that were asked for by number although they are not key steps.
  revealed: new Set(),
  selected: run.focus,
  // onFold is true while the selected row is the fold around that step.
  onFold: false,
  rows: [],
  rowOf: [],
};

function isAbout(step) {
  return view.object < 0 || step.objects?.includes(view.object) || step.kind === "start" || step.kind === "exit";
}

const isShown = (step) => (view.all || step.key || view.revealed.has(step.index)) && isAbout(step);

// notesOf returns the lines under a step's title, each as a class and a text.
function notesOf(step) {
  const notes = [];
  if (step.stale) notes.push(["stale", step.stale]);
  if (step.effect) notes.push(["good", step.effect]);
  if (step.attempt) notes.push(["muted", `attempt: ${step.attempt}`]);
  if (evidence.has(step.index) && step.remote && !step.effect && !step.error && step.call?.reply) {
    notes.push(["", `reply: ${run.texts[step.call.reply].slice(0, 300)}`]);
  }
  // A reconcile fails only after its calls, whose rows tell why.
  const told = step.kind === "reconcile" && steps.slice(step.index + 1, (step.end ?? 0) + 1)
    .some((call) => call.within === step.index && call.error && step.error?.includes(call.error));
  if (step.error && !told) notes.push(["bad", (step.panic ? "panic: " : "") + step.error]);
  return notes;
}

function layOut() {
  const rows = [], rowOf = [];
  let top = 0, phase, before;
  const add = (row, height) => {
    rows.push(Object.assign(row, { top, height, position: rows.length }));
    top += height;
    return row;
  };
  const lead = (step) => {
    const idle = view.all && before === steps[step.index - 1] && before ? step.ms - before.ms : 0;
    if (idle >= IDLE_MS) add({ idle }, DIVIDER);
    if (step.phase !== phase) add({ phase: (phase = step.phase) }, DIVIDER);
  };
  for (let i = 0; i < steps.length; i++) {
    const step = steps[i], fold = foldOf[i];
    if (fold?.from === i && steps.slice(i, fold.to + 1).some(isShown)) {
      lead(step);
      const summary = summarize(fold), lines = 1 + Boolean(summary.result) + Boolean(summary.objects.length);
      const row = add({ fold, summary, step: summary.step }, lines * LINE + PADDING);
      before = undefined;
      if (!view.opened.has(fold)) {
        for (; i <= fold.to; i++) rowOf[i] = row;
        before = steps[--i];
        continue;
      }
    }
    if (!isShown(step)) continue;
    lead(step);
    step.notes ??= notesOf(step);
    rowOf[i] = add({ step }, (1 + step.notes.length) * LINE + PADDING);
    before = step;
  }
  Object.assign(view, { rows, rowOf, height: top });
}

function selectedRow() {
  return view.onFold ? view.rows.find((row) => row.fold === foldOf[view.selected]) : view.rowOf[view.selected];
}

// rowAt returns the position of the row at a height.
function rowAt(y) {
  let low = 0, high = view.rows.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (view.rows[middle].top <= y) low = middle; else high = middle - 1;
  }
  return low;
}

