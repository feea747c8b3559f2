// The lanes, with their dots and arrows.

const LANE = 38, NARROWEST_LANE = 14;
// Below this width, rows leave their time and their source line to the panel.
const TIGHT = 820;
const laneX = new Map();

let controllers = 0;
for (const lane of run.lanes) lane.style = lane.role === "controller" ? `controller shade${controllers++ % 3}` : lane.role;

// An only operator's name would be the same in every lane.
const isOperator = (lane) => ["process", "controller", "webhook", "watch"].includes(lane.role);
const operators = new Set(run.lanes.filter(isOperator).map((lane) => lane.name.split("/")[0]));
const shortName = (lane) => (operators.size === 1 && isOperator(lane) ? lane.name.slice(lane.name.indexOf("/") + 1) : lane.name);

// placeLanes gives a column to each lane that the rows use.
function placeLanes() {
  const used = new Set();
  for (const { step } of view.rows) {
    if (step) used.add(step.lane).add(step.remote ?? step.lane);
  }
  const shown = [...used].sort((a, b) => a - b);
  const room = byId("scroller").offsetWidth, tight = room < TIGHT, gutter = tight ? 48 : 110;
  const width = Math.min(LANE, Math.max(NARROWEST_LANE, room * 0.28 / shown.length));
  // The closer the lanes are, the steeper their names must be to stay clear of each other.
  const slope = Math.max(0.41, 13 / width);
  byId("rows").classList.toggle("tight", tight);
  byId("lane-names").style.setProperty("--slope", `${-Math.asin(slope)}rad`);
  byId("lane-names").style.setProperty("--longest", `${Math.max(100, 66 / slope)}px`);
  laneX.clear();
  const names = shown.map((index, column) => {
    const lane = run.lanes[index], name = el("span", lane.style, shortName(lane));
    laneX.set(index, gutter + 24 + column * width);
    name.style.left = `${laneX.get(index) - 3}px`;
    name.title = lane.name;
    return name;
  });
  byId("lane-names").replaceChildren(...names);
  fit(names, differences(run.lanes.map(shortName)));
  byId("lane-names").style.height = `${22 + slope * Math.max(0, ...names.map((name) => name.offsetWidth))}px`;
  byId("rows").style.setProperty("--graph", `${shown.length * width + 16}px`);
}

const ownRow = (index) => (view.rowOf[index]?.fold ? undefined : view.rowOf[index]);
const pointOf = (row) => [laneX.get(row.step.lane), row.top + PADDING / 2 + LINE / 2];

// linksOf returns the reconciles' spans and the arrows, each from one row to another.
function linksOf(rows) {
  const links = [], spans = new Map();
  for (const row of rows) {
    if (!row.step || row.fold) continue;
    const { within, wokenBy, kind, cause } = row.step;
    if (within && ownRow(within)) spans.set(within, { span: true, from: ownRow(within), to: row });
    const source = wokenBy ?? (kind === "webhook" ? cause : 0);
    if (source && ownRow(source)) links.push({ from: ownRow(source), to: row });
  }
  return [...spans.values(), ...links];
}

function linkShape({ span, from, to }) {
  const [x1, y1] = pointOf(from), [x2, y2] = pointOf(to), style = run.lanes[from.step.lane].style;
  if (span) return shape("path", `span ${style}`, { d: `M${x1} ${y1}V${y2}` });
  // The arrow runs down beside its target's lane, clear of the dots, and turns in.
  const side = x1 <= x2 ? -1 : 1, beside = x2 + side * 19, tip = x2 + side * (to.step.stale ? 10 : 7);
  const out = Math.sign(beside - x1);
  const d = `M${x1 + out * 5} ${y1}H${beside - out * 8}Q${beside} ${y1} ${beside} ${y1 + 8}V${y2 - 6}Q${beside} ${y2} ${beside - side * 5} ${y2}H${tip}`;
  const chosen = [from.step.index, to.step.index].some((i) => i === view.selected || i === steps[view.selected].within);
  return shape("path", `arrow ${style}${chosen ? " chosen" : ""}`, { d: `${d}m${side * 4} -3l${-side * 4} 3l${side * 4} 3` });
}

function markShapes(row) {
  const { step } = row, [x, y] = pointOf(row), style = run.lanes[step.lane].style, shapes = [];
  if (step.remote) {
    const far = laneX.get(step.remote), remote = run.lanes[step.remote].style;
    shapes.push(shape("path", `arrow ${remote}`, { d: `M${x} ${y}H${far - 6}m-4 -3l4 3l-4 3` }),
      shape("rect", `dot ${remote}${step.effect ? " full" : ""}`, { x: far - 3.5, y: y - 3.5, width: 7, height: 7, rx: 1 }));
  }
  if (step.fault || step.stale) shapes.push(shape("circle", `ring ${step.fault ? "fault" : "stale"}`, { cx: x, cy: y, r: 8.5 }));
  if (step.error && (step.kind !== "reconcile" || !step.end)) {
    shapes.push(shape("path", "cross", { d: `M${x - 4} ${y - 4}l8 8m0 -8l-8 8` }));
  } else {
    shapes.push(shape("circle", `dot ${style}${step.effect ? " full" : ""}`, { cx: x, cy: y, r: step.kind === "delivery" ? 2.5 : 4 }));
  }
  return shapes;
}

// graphOf draws the part of the lanes that lies beside some rows.
function graphOf(rows) {
  const top = rows[0].top, bottom = rows.at(-1).top + rows.at(-1).height;
  const width = Math.max(...laneX.values()) + LANE;
  const graph = shape("svg", "", { width, height: bottom - top, viewBox: `0 ${top} ${width} ${bottom - top}`, "aria-hidden": true });
  graph.style.top = `${top}px`;
  for (const [lane, x] of laneX) graph.append(shape("path", `rail ${run.lanes[lane].style}`, { d: `M${x} ${top}V${bottom}` }));
  for (const link of view.links) if (link.from.top < bottom && link.to.top >= top) graph.append(linkShape(link));
  for (const row of rows) if (row.step) graph.append(...markShapes(row));
  return graph;
}

