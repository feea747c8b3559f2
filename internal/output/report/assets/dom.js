// The run's data, and helpers that put its texts on the page as text nodes only.

const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("data").textContent);
const steps = run.steps;
const objects = run.objects ?? [];
const evidence = new Set(run.evidence);
steps.forEach((step, index) => { step.index = index; });

// el makes an element. Children are nodes, texts or lists of them; empty ones are dropped.
function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

function shape(tag, className, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries({ class: className, ...attributes })) node.setAttribute(name, value);
  return node;
}

function button(className, text, action) {
  const node = el("button", className, text);
  node.addEventListener("click", action);
  return node;
}

const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

function duration(ms) {
  const seconds = Math.floor(ms / 1000), minutes = Math.floor(seconds / 60);
  if (ms < 1000) return `${ms}ms`;
  if (minutes < 1) return `${(Math.floor(ms / 100) / 10)}s`;
  if (minutes < 60) return `${minutes}m${seconds % 60 ? ` ${seconds % 60}s` : ""}`;
  return `${Math.floor(minutes / 60)}h${minutes % 60 ? ` ${minutes % 60}m` : ""}`;
}

// linesOf returns one of the run's texts: as YAML if it is JSON, and otherwise as it is.
function linesOf(id) {
  if (!id) return [];
  const keepDigits = (_, value, context) =>
    (Number.isInteger(value) && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source) ? BigInt(context.source) : value);
  try {
    return yaml(JSON.parse(run.texts[id], keepDigits));
  } catch {
    return run.texts[id].split("\n");
  }
}

const isNested = (value) => value !== null && typeof value === "object" && Object.keys(value).length > 0;

function yaml(value) {
  if (!isNested(value)) return [scalar(value)];
  if (Array.isArray(value)) return value.flatMap((item) => yaml(item).map((line, i) => (i ? "  " : "- ") + line));
  return Object.entries(value).flatMap(([key, item]) => (isNested(item)
    ? [`${scalar(key)}:`, ...yaml(item).map((line) => (Array.isArray(item) ? "" : "  ") + line)]
    : [`${scalar(key)}: ${scalar(item)}`]));
}

function scalar(value) {
  const bare = typeof value === "string" && /^[A-Za-z/][\w./@ -]*$/.test(value) && !/^(true|false|null|yes|no|on|off)$| $/i.test(value);
  return bare || typeof value === "bigint" ? String(value) : JSON.stringify(value);
}

