// Selection, the toolbar and the keyboard.

function selectRow(row, far) {
  if (row) {
    Object.assign(view, { selected: row.step.index, onFold: Boolean(row.fold) });
    scrollToRow(row, far);
  }
  drawRows();
  drawDetail();
  byId("lives").style.setProperty("--cursor", `${percentAt(view.selected)}%`);
  for (const chip of byId("evidence").querySelectorAll("button")) chip.ariaCurrent = String(chip.textContent === String(view.selected));
  const current = byId("evidence").querySelector('[aria-current="true"]');
  if (current) byId("evidence").scrollLeft = current.offsetLeft - byId("evidence").clientWidth / 2;
}

function nearestRow(index) {
  for (let distance = 0; distance <= steps.length; distance++) {
    const row = view.rowOf[index - distance] ?? view.rowOf[index + distance];
    if (row) return row;
  }
  return undefined;
}

function refresh() {
  byId("key-steps").ariaPressed = String(!view.all);
  byId("all-steps").ariaPressed = String(view.all);
  byId("filter").value = view.object;
  drawLives();
  rebuildRows();
  selectRow(nearestRow(view.selected), true);
}

// goTo selects a step, and undoes whatever hides it.
function goTo(index) {
  const row = ownRow(index), { scrollTop, clientHeight } = byId("scroller");
  if (row) return selectRow(row, row.top < scrollTop || row.top > scrollTop + clientHeight);
  if (!isAbout(steps[index])) view.object = -1;
  if (foldOf[index]) view.opened.add(foldOf[index]);
  view.revealed.add(index);
  view.selected = index;
  return refresh();
}

function setFilter(object) {
  view.object = object;
  refresh();
}

function showAll(all) {
  view.all = all;
  view.revealed.clear();
  refresh();
}

function toggleFold(fold) {
  if (!fold) return;
  if (!view.opened.delete(fold)) view.opened.add(fold);
  rebuildRows();
  selectRow(view.rows.find((row) => row.fold === fold));
}

function move(by) {
  const rows = view.rows.filter((row) => row.step);
  selectRow(rows[Math.min(Math.max(rows.indexOf(selectedRow()) + by, 0), rows.length - 1)]);
}

function toggleTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
}

const KEYS = {
  ArrowDown: () => move(1), j: () => move(1),
  ArrowUp: () => move(-1), k: () => move(-1),
  PageDown: () => move(10), PageUp: () => move(-10),
  Home: () => move(-Infinity), End: () => move(Infinity),
  n: () => goTo(run.evidence.find((i) => i > view.selected) ?? run.evidence[0] ?? view.selected),
  p: () => goTo(run.evidence.findLast((i) => i < view.selected) ?? run.evidence.at(-1) ?? view.selected),
  c: () => goTo(steps[view.selected].wokenBy ?? steps[view.selected].cause ?? view.selected),
  Enter: () => toggleFold(foldOf[view.selected]),
  a: () => showAll(!view.all),
  "/": () => byId("filter").focus(),
  Escape: () => setFilter(-1),
  t: toggleTheme,
  "?": () => byId("help").togglePopover(),
};

// These keys scroll a panel that has the focus.
const SCROLLS = /^(Arrow|Page|Home|End)/;

function onKey(event) {
  const { key, target } = event;
  if (target === byId("filter") && (key === "Enter" || key === "Escape")) return byId("scroller").focus();
  if (target.matches("#lives button") && (key === "ArrowDown" || key === "ArrowUp")) {
    event.preventDefault();
    return moveAmongLives(target, key === "ArrowDown" ? 1 : -1);
  }
  const taken = target.closest("select") || (key === "Enter" && target.closest("button, summary"))
    || (key === "Escape" && document.querySelector(":popover-open"))
    || (SCROLLS.test(key) && target.closest("#detail, #verdict, [popover]"));
  if (taken || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(KEYS, key)) return undefined;
  event.preventDefault();
  return KEYS[key]();
}

function followAddress() {
  const index = /^#step-(\d+)$/.exec(location.hash)?.[1];
  if (steps[index]) goTo(Number(index));
}

// noteAddress waits for the end of a click or a key, since browsers limit how often an address may change.
function noteAddress() {
  const hash = `#step-${view.selected}`;
  if (hash !== (location.hash || `#step-${run.focus}`)) history.replaceState(null, "", hash);
}

// linkSteps turns each "step 12" of the verdict into a link.
function linkSteps(node) {
  node.replaceChildren(...node.textContent.split(/\b(step \d+)\b/).map((part, i) =>
    (i % 2 && steps[part.slice(5)] ? stepLink(Number(part.slice(5))) : part)));
}

function start() {
  byId("all-steps").append(` (${steps.length.toLocaleString("en")})`);
  objects.forEach((object, index) => byId("filter").add(new Option(object.name, index)));
  if (run.evidence.length) byId("evidence").append(el("span", "muted", "Evidence"));
  for (const index of run.evidence) byId("evidence").append(button("", String(index), () => goTo(index)));
  document.querySelectorAll(".cause, .details li").forEach(linkSteps);

  byId("key-steps").addEventListener("click", () => showAll(false));
  byId("all-steps").addEventListener("click", () => showAll(true));
  byId("filter").addEventListener("change", (event) => setFilter(Number(event.target.value)));
  byId("theme").addEventListener("click", toggleTheme);
  byId("scroller").addEventListener("scroll", drawRows, { passive: true });
  byId("rows").addEventListener("click", (event) => {
    const row = view.rows[event.target.closest(".row")?.dataset.position];
    if (row?.fold) toggleFold(row.fold); else if (row) selectRow(row);
  });
  document.addEventListener("keydown", onKey);
  addEventListener("resize", () => { placeLanes(); drawRows(); drawLives(); });
  for (const type of ["click", "keyup", "change"]) document.addEventListener(type, noteAddress);
  addEventListener("hashchange", followAddress);
  view.revealed.add(run.focus);
  refresh();
  followAddress();
  byId("scroller").focus({ preventScroll: true });
}

start();
