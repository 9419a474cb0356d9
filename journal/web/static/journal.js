// Keyboard shortcuts and other conveniences. Every page works without them.
import "./filling.js";
import "./filters.js";
import "./keys.js";
import "./live.js";
import "./marks.js";
import "./session.js";

document.documentElement.classList.add("scripted");
// A browser has no clipboard for a page that came over plain HTTP from another machine.
document.documentElement.classList.toggle("can-copy", Boolean(navigator.clipboard));

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).textContent);
  button.dataset.label ??= button.textContent;
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = button.dataset.label), 1500);
});
