// Long names lose their middle, so that the part which tells them apart stays in sight.

function sharedLength(a, b = "") {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

// differences maps each name to where it parts from the one that is most like it.
function differences(names) {
  const sorted = [...new Set(names)].sort();
  return new Map(sorted.map((name, i) => [name, Math.max(sharedLength(name, sorted[i - 1]), sharedLength(name, sorted[i + 1]))]));
}

// shorten keeps the start of a name, and its end or else the stretch around a position.
function shorten(name, room, position) {
  const head = Math.floor(room / 3), rest = room - head - 1, from = position - Math.floor(rest / 2);
  if (position < head - 1 || position >= name.length - rest) return `${name.slice(0, head)}…${name.slice(-rest)}`;
  if (from <= head) return `${name.slice(0, room - 1)}…`;
  return `${name.slice(0, head)}…${name.slice(from, from + rest - 1)}…`;
}

// fit shortens the nodes whose text is too wide. Letters differ in width, so it may take a few rounds.
function fit(nodes, positions) {
  let tight = [...nodes].map((node) => ({ node, name: node.textContent }));
  for (let round = 0; round < 4; round++) {
    tight = tight.filter(({ node }) => node.scrollWidth > node.clientWidth);
    const rooms = tight.map(({ node }) => Math.floor(node.textContent.length * node.clientWidth / node.scrollWidth) - 1);
    tight.forEach(({ node, name }, i) => {
      node.title ||= name;
      node.textContent = shorten(name, Math.max(rooms[i], 8), positions.get(name) ?? name.length);
    });
  }
}

