// What a folded stretch says of the steps in it.

const foldOf = [];
for (const fold of run.folds) for (let i = fold.from; i <= fold.to; i++) foldOf[i] = fold;

// common returns what some texts share, with an ellipsis for the rest.
function common(texts) {
  const all = [...new Set(texts)], backwards = all.map((text) => text.split("").reverse().join(""));
  if (all.length === 1) return all[0];
  const shared = (list) => list.reduce((least, text) => Math.min(least, sharedLength(list[0], text)), Infinity);
  const head = shared(all), tail = all.reduce((least, text) => Math.min(least, text.length - head), shared(backwards));
  return `${all[0].slice(0, head)}…${all[0].slice(all[0].length - tail)}`;
}

// summarize looks only at the steps that the filter lets through. The rounds of a loop may
// each be about another object, so no one step's words can stand for them.
function summarize(fold) {
  const inside = steps.slice(fold.from, fold.to + 1).filter(isAbout);
  const step = isAbout(steps[fold.typical]) ? steps[fold.typical] : inside.find((s) => s.effect || s.error) ?? inside[0];
  const rounds = inside.filter((s) => s.like === step.like);
  return {
    step, size: inside.length, rounds: rounds.length,
    action: common(rounds.map((s) => s.action)), result: common(rounds.map((s) => s.error ?? s.effect ?? "")),
    objects: [...new Set([...rounds, ...inside].flatMap((s) => s.objects ?? []))],
  };
}

