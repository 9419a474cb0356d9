// Applying a filter once it has been chosen, with no button to press.
import { addressOf, all, byId, visit } from "./swap.js";

// A date or a list reports a change at every key, so those wait for Enter, Tab or such a pause.
const PAUSE_MS = 900;
const UNFINISHED_DATE = "Finish this date, or empty it. No filter applies until then.";
const form = document.querySelector("[data-filters]");

// No filter can apply while a date is half typed, so that is said beside it.
function checkDates() {
  for (const field of all("[type=date]", form)) {
    const problem = byId(`${field.name}-problem`);
    if (!field.validity.valid) problem.textContent = UNFINISHED_DATE;
    else if (problem.textContent === UNFINISHED_DATE) problem.textContent = "";
  }
}

if (form) {
  let timer = null;
  let isByKey = false;
  let isPressed = false;
  let isEdited = false;
  let requested = addressOf(form).search;
  // Several changes during one stay in a field make one step in the history.
  let lastField = null;

  const apply = (field, { isForced = false } = {}) => {
    clearTimeout(timer);
    [timer, isEdited] = [null, false];
    const url = addressOf(form);
    if (form.checkValidity()) checkDates();
    if (!form.checkValidity() || (url.search === requested && !isForced)) return;
    url.hash = "";
    const replace = url.search === location.search || (isByKey && field && field === lastField);
    [requested, lastField] = [url.search, field];
    visit(url, { replace });
  };

  const applyAfterPause = (field) => {
    clearTimeout(timer);
    timer = setTimeout(apply, PAUSE_MS, field);
  };

  document.addEventListener("pointerdown", () => ([isByKey, isPressed] = [false, true]));
  document.addEventListener("pointerup", () => (isPressed = false));
  // A field that is left by a click applies after it. Any sooner, and what is being clicked would move.
  document.addEventListener("click", ({ target }) => {
    checkDates();
    if (isEdited && !target.closest("a, button")) setTimeout(apply, 0, null);
  });
  form.addEventListener("keydown", (event) => {
    isByKey = true;
    if (event.key === "Enter" && (timer || event.target.matches("[type=date], [type=checkbox]"))) {
      event.preventDefault();
      if (form.reportValidity()) apply(event.target);
    }
  });
  form.addEventListener("keyup", ({ target }) => {
    // A date that is being emptied reports no change.
    if (target.matches("[type=date]")) applyAfterPause(target);
  });
  form.addEventListener("change", ({ target }) => {
    const isChosen = target.matches("select, [type=date]");
    if (target.name === "q") return;
    if (isChosen && isByKey) applyAfterPause(target);
    else if (isChosen || isByKey || !isPressed) apply(null);
    else isEdited = true;
  });
  form.addEventListener("focusout", ({ target }) => {
    if (isByKey) checkDates();
    if (isByKey && timer) apply(target);
    lastField = null;
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    apply(null, { isForced: true });
  });
}
