// A bar for each object's life, and a line for each of its finalizers.

const MAX_LIVES = 100, FOLD_WIDTH = 12;
const objectDifferences = differences(objects.flatMap((object) => [object.name, ...(object.finalizers ?? []).map(({ name }) => `finalizer ${name}`)]));

// The axis counts steps, not time, and a fold takes the room of a few.
const places = [0];
for (let i = 0; i < steps.length; i++) {
  const fold = foldOf[i];
  places.push(places[i] + (fold ? Math.min(1, FOLD_WIDTH / (fold.to - fold.from + 1)) : 1));
}
const percentAt = (index) => 100 * places[index < 0 ? steps.length : index] / places.at(-1);

const lasts = (spans) => spans?.at(-1).to < 0;

function bars(spans, style, word) {
  return (spans ?? []).map(({ from, to }) => {
    const bar = el("div", `bar ${style}`, el("span", "", word));
    Object.assign(bar.style, { left: `${percentAt(from)}%`, width: `${percentAt(to) - percentAt(from)}%` });
    bar.title = `${word ?? "held"} from step ${from} ${to < 0 ? "to the end" : `to step ${to}`}`;
    return bar;
  });
}

function track(...children) {
  const node = el("div", "track", children);
  node.addEventListener("click", (event) => {
    const { left, width } = node.getBoundingClientRect(), place = (event.clientX - left) / width * places.at(-1);
    selectRow(nearestRow(places.findLastIndex((p) => p <= place)), true);
  });
  return node;
}

function lifeNodes(object) {
  const index = objects.indexOf(object), stuck = lasts(object.terminating), subject = object.subject ? " subject" : "";
  const name = button("link name", object.name, () => setFilter(view.object === index ? -1 : index));
  name.title = `${object.name}: click to show only its steps`;
  Object.assign(name, { value: index, tabIndex: -1 });
  const end = Math.max(...[object.live, object.terminating].map((spans) => spans?.at(-1).to ?? 0));
  const fate = stuck ? "never goes" : lasts(object.live) ? "still there" : `gone at ${end}`;
  return [
    el("div", `life${subject}`, name,
      track(bars(object.live, "live", "exists"), bars(object.terminating, "terminating", "terminating")),
      el("span", `fate ${stuck || (subject && lasts(object.live)) ? "bad" : "muted"}`, object.duplicates && "duplicate, ", fate)),
    (object.finalizers ?? []).map(({ name, held }) => {
      const blocks = stuck && lasts(held), label = el("span", "name", `finalizer ${name}`);
      label.title = name;
      return el("div", "life finalizer", label, track(bars(held, blocks ? "held stuck" : "held")),
        el("span", blocks ? "bad" : "muted", lasts(held) ? "never removed" : `removed at ${held.at(-1).to}`));
    }),
  ];
}

function drawLives() {
  const inEvidence = new Set(run.evidence.flatMap((i) => steps[i].objects ?? []).map((i) => objects[i]));
  const rank = (object) => (object.subject ? 0 : inEvidence.has(object) ? 1 : 2);
  const shown = view.object < 0 ? objects.toSorted((a, b) => rank(a) - rank(b)) : [objects[view.object]];
  const more = shown.length - MAX_LIVES, focused = byId("lives").querySelector("button:focus")?.value;
  byId("lives").replaceChildren(...shown.slice(0, MAX_LIVES).flatMap(lifeNodes).flat(),
    ...(more > 0 ? [el("p", "muted", `and ${more} more, which the filter lists`)] : []));
  fit(byId("lives").querySelectorAll(".name"), objectDifferences);
  const names = lifeButtons(), current = names.find((name) => name.value === focused) ?? names[0];
  if (current) current.tabIndex = 0;
  if (focused) current.focus();
}

const lifeButtons = () => [...byId("lives").querySelectorAll("button")];

// The objects are one stop for Tab, and the arrows move among them.
function moveAmongLives(from, by) {
  const names = lifeButtons(), to = names[names.indexOf(from) + by];
  if (!to) return;
  from.tabIndex = -1;
  to.tabIndex = 0;
  to.focus();
}

