// The rows on the screen. Only those near the window exist, so a long run costs no more to scroll than a short one.

const OVERSCAN = 300, FOLD_NAMES = 3;
const actionDifferences = differences(steps.map((step) => step.action));
const duplicates = new Set(objects.flatMap((object) => object.duplicates ?? []));

function stepWords(step) {
  const action = el("span", "action name", step.action);
  return [
    el("div", "title", action,
      step.fault && el("span", "tag fault", `fault: ${step.fault}`),
      duplicates.has(step.index) && el("span", "tag bad", "duplicate"),
      step.stale && el("span", "tag stale", "stale read"),
      step.kind === "reconcile" && el("span", "muted why", whyStarted(step)),
      step.site && el("code", "site", step.site)),
    step.notes.map(([style, text]) => el("div", `note ${style}`, text)),
  ];
}

function whyStarted(step) {
  if (step.wokenBy) return `woken by ${step.wokenBy}`;
  return { retry: "retry", timer: "on its timer", forced: "forced" }[step.trigger];
}

function foldWords({ fold, step, summary }) {
  const took = duration(steps[fold.to].ms - steps[fold.from].ms);
  const named = summary.objects.slice(0, FOLD_NAMES), more = summary.objects.length - named.length;
  return [
    el("div", "title", el("b", "", `${view.opened.has(fold) ? "▾" : "▸"} ${count(summary.rounds, "more time")} in ${took}:`),
      el("span", "action name", summary.action), el("span", "site note", count(summary.size, "step"))),
    summary.result && el("div", `note ${step.error ? "bad" : "good"}`, summary.result),
    named.length > 0 && el("div", "inside muted", named.map((i) => el("span", "name", objects[i].name)), more > 0 && el("span", "", `and ${more} more`)),
  ];
}

function rowNode(row, selected) {
  const { step, fold } = row;
  let node;
  if (!step) {
    const words = row.phase ? [el("b", "", row.phase), PHASES[row.phase]] : `idle for ${duration(row.idle)}`;
    node = el("div", "row divider", el("span", "number"), el("span", "time"), el("div", "words", words));
  } else {
    const first = fold ? steps[fold.from] : step;
    const weight = fold ? "fold" : step.effect || step.error && step.kind !== "reconcile" || step.lane === 0 ? "major" : "minor";
    node = el("div", `row ${weight}${!fold && evidence.has(step.index) ? " evidence" : ""}`,
      el("span", "number", String(first.index)), el("span", "time", duration(first.ms)),
      el("div", "words", fold ? foldWords(row) : stepWords(step)));
    Object.assign(node, { id: `row-${row.position}`, role: "option", ariaSelected: String(row === selected), title: step.actor });
    node.dataset.position = row.position;
  }
  Object.assign(node.style, { top: `${row.top}px`, height: `${row.height}px` });
  return node;
}

function drawRows() {
  const { scrollTop, clientHeight } = byId("scroller"), selected = selectedRow();
  const rows = view.rows.slice(rowAt(scrollTop - OVERSCAN), rowAt(scrollTop + clientHeight + OVERSCAN) + 1);
  byId("rows").replaceChildren(...rows.map((row) => rowNode(row, selected)), rows.length ? graphOf(rows) : "");
  fit(byId("rows").querySelectorAll(".action"), actionDifferences);
  fit(byId("rows").querySelectorAll(".inside .name"), objectDifferences);
  byId("scroller").setAttribute("aria-activedescendant", selected ? `row-${selected.position}` : "");
}

function rebuildRows() {
  layOut();
  view.links = linksOf(view.rows);
  placeLanes();
  byId("rows").style.height = `${view.height + 4 * LINE}px`;
}

// scrollToRow brings a row into sight. From afar it also shows what led up to it.
function scrollToRow(row, far) {
  const scroller = byId("scroller"), { scrollTop, clientHeight } = scroller;
  const lowest = row.top + row.height + DIVIDER - clientHeight, highest = row.top - DIVIDER;
  if (!far) {
    scroller.scrollTop = Math.min(Math.max(scrollTop, lowest), highest);
    return;
  }
  const wanted = Math.min(row.top + row.height - clientHeight * 0.7, view.height - clientHeight);
  scroller.scrollTop = wanted <= 0 ? 0 : view.rows[Math.min(rowAt(wanted) + 1, row.position)].top;
}

