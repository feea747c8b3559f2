// The panel for the selected step.

const MAX_LINKS = 12;
const HOW = {
  created: "Created", changed: "Changed", removed: "Removed",
  attempted: "What it tried to change",
};

const consequences = new Map();
for (const step of steps) {
  for (const cause of [step.cause, step.wokenBy]) {
    if (cause) (consequences.get(cause) ?? consequences.set(cause, []).get(cause)).push(step.index);
  }
}

const section = (title, ...children) => el("section", "", el("h2", "", title), children);
const block = (id) => id && el("pre", "", linesOf(id).join("\n"));
const stepLink = (index, text = `step ${index}`) => button("link", text, () => goTo(index));
const stepLine = (index) => el("p", "", stepLink(index, String(index)), " ", steps[index].action, el("span", "muted", ` by ${steps[index].actor}`));

const copyable = (text) => el("div", "copyable", el("pre", "", text), Object.assign(el("button", "", "Copy"), { ariaLive: "polite" }));

// folded spells out its text only when it is opened, since a step may have read dozens of large objects.
function folded(title, id, open) {
  if (!id) return undefined;
  const node = Object.assign(el("details", "", el("summary", "", title), open && block(id)), { open });
  if (!open) node.addEventListener("toggle", () => node.append(block(id)), { once: true });
  return node;
}

function foldSection({ fold, summary }) {
  const more = summary.objects.length - MAX_LINKS;
  return section(`Steps ${fold.from} to ${fold.to} repeat earlier ones`,
    summary.objects.slice(0, MAX_LINKS).map((i) => button("link", objects[i].name, () => setFilter(i))),
    more > 0 && el("p", "muted", `and ${more} more`), el("p", "muted", "One of those steps:"));
}

// Beside a diff's own signs, the dashes of a flat list would read as removals.
const withoutDashes = (lines) => (lines.every((line) => line.startsWith("- ")) ? lines.map((line) => line.slice(2)) : lines);

// diffNode shows each changed field, with the lines that both sides share left plain.
function diffNode(differences) {
  return differences && el("div", "diff", differences.map((difference) => {
    const [before, after] = [difference.old, difference.new].map(linesOf).map(withoutDashes);
    const most = Math.min(before.length, after.length);
    let head = 0, tail = 0;
    while (head < most && before[head] === after[head]) head++;
    while (head + tail < most && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
    const lines = (all, style, sign) => all.map((line) => el("div", style, `${sign} ${line}`));
    return [
      el("div", "path", difference.path),
      lines(before.slice(0, head), "muted", " "),
      lines(before.slice(head, before.length - tail), "bad", "−"),
      lines(after.slice(head, after.length - tail), "good", "+"),
      lines(before.slice(before.length - tail), "muted", " "),
    ];
  }));
}

function changeSection(change) {
  const title = { attempted: "The object as it stays", removed: "The object as it last was" }[change.how] ?? "The whole object";
  const unchanged = !change.diff && (change.how === "attempted" || change.how === "changed");
  return section(HOW[change.how], el("p", "", change.object), diffNode(change.diff),
    unchanged && el("p", "muted", "Nothing but what the server stamps on it."), folded(title, change.text, false));
}

function readNode(read) {
  const version = (v) => (v ? `version ${v}` : "nothing");
  if (read.cached === read.true) {
    const title = `${read.object}: ${read.cached ? "up to date when read" : "absent, as on the server"}`;
    return folded(title, read.text, false) || el("p", "muted", title);
  }
  return [
    el("p", "callout stale", `${read.object}: the cache held ${version(read.cached)}, the server ${version(read.true)}.`,
      read.missed && [" The cache had not heard of ", stepLink(read.missed), "."]),
    read.diff && el("p", "muted", "− in the cache, + on the server"), diffNode(read.diff),
    folded("The object in the cache", read.text, false),
  ];
}

function callSections(call, failed) {
  return call && [
    section("Request", el("code", "", `${call.verb} ${call.url}`), folded("Body", call.request, false)),
    section(call.code ? `Reply ${call.code}` : "No reply", folded("Body", call.reply, failed || call.url.startsWith("http"))),
  ];
}

function causeSections(step) {
  const causes = [step.wokenBy, step.cause, step.within && steps[step.within].wokenBy].filter(Boolean).sort((a, b) => a - b);
  const led = consequences.get(step.index) ?? [];
  return [
    causes.length > 0 && section("Follows from", causes.map(stepLine)),
    led.length > 0 && section("Leads to", led.slice(0, MAX_LINKS).map(stepLine),
      led.length > MAX_LINKS && el("p", "muted", `and ${led.length - MAX_LINKS} more`)),
  ];
}

function drawDetail() {
  const step = steps[view.selected], lane = run.lanes[step.lane];
  // Reads and log lines belong to the reconcile or the webhook, not to its calls.
  const task = step.within ? steps[step.within] : step, of = task === step ? "" : ` in this ${task.kind}`;
  const logs = [...(task.logs ?? []), ...(task === step ? [] : step.logs ?? [])];
  const reads = task.reads && section(`Cache against server${of}`,
    task.reads.toSorted((a, b) => (a.cached === a.true) - (b.cached === b.true)).map(readNode));
  const content = el("div", "",
    view.onFold && selectedRow() && foldSection(selectedRow()),
    el("header", "",
      el("h2", "", `Step ${step.index} · ${step.phase} · ${(step.ms / 1000).toFixed(3)} s`),
      el("h3", "", step.action),
      el("p", "facts", el("span", `actor ${lane.style}`, step.actor), step.site && el("code", "", step.site))),
    step.fault && el("p", "callout fault", `Injected fault: ${step.fault}`),
    step.error && el("p", "callout bad", step.panic && "panic: ", step.error),
    step.requeueMs && el("p", "muted", `Set to run again in ${duration(step.requeueMs)}.`),
    step.remote && step.effect && el("p", "callout good", step.effect),
    task !== step && step.stale && el("p", "callout stale", step.stale),
    task.stale && reads,
    (step.changes ?? []).map(changeSection),
    logs.length > 0 && section(`Log${of}`, el("pre", "", logs.join("\n"))),
    callSections(step.call, Boolean(step.error)),
    !task.stale && reads,
    causeSections(step),
    run.file && section("Open this moment in kubectl", copyable(`reconsim serve --at ${run.file}:${step.index} ${run.flags}`),
      el("p", "muted", "While it runs, use ", el("code", "", "kubectl --kubeconfig kubeconfig"), ".")));
  // Focus would go to the top of the page with the node that has it.
  if (byId("detail").querySelector(":focus")) byId("scroller").focus({ preventScroll: true });
  byId("detail").replaceChildren(...content.children);
  byId("detail").scrollTop = 0;
}

