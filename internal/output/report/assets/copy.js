// The button beside a command or a report copies it.

document.addEventListener("click", async ({ target }) => {
  if (!target.matches(".copyable > button")) return;
  const text = target.parentElement.querySelector("pre");
  try {
    await navigator.clipboard.writeText(text.textContent);
    target.textContent = "Copied";
  } catch {
    // A page that is served over plain HTTP has no clipboard.
    getSelection().selectAllChildren(text);
    target.textContent = "Press Ctrl+C";
  }
  target.addEventListener("blur", () => { target.textContent = "Copy"; }, { once: true });
});

