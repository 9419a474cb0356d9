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
  let requested = addressOf(form).search;
  // Several changes during one stay in a field make one step in the history.
  let lastField = null;

  const apply = (field, { isForced = false } = {}) => {
    clearTimeout(timer);
    timer = null;
    const url = addressOf(form);
    if (!form.checkValidity() || (url.search === requested && !isForced)) return;
    url.hash = "";
    const replace = url.search === location.search || (isByKey && field && field === lastField);
    [requested, lastField] = [url.search, field];
    visit(url, { replace });
  };

  document.addEventListener("pointerdown", () => (isByKey = false));
  // Any sooner, and the message would move what is being clicked.
  document.addEventListener("click", checkDates);
  form.addEventListener("keydown", (event) => {
    isByKey = true;
    if (event.key === "Enter" && event.target.matches("[type=date], [type=checkbox]")) {
      event.preventDefault();
      form.requestSubmit();
    }
    if (event.key === "Enter" && timer) {
      event.preventDefault();
      apply(event.target);
    }
  });
  form.addEventListener("change", ({ target }) => {
    clearTimeout(timer);
    if (!target.matches("select, [type=date]")) {
      if (target.name !== "q") apply(null);
    } else if (isByKey) {
      timer = setTimeout(apply, PAUSE_MS, target);
    } else {
      apply(target);
    }
  });
  form.addEventListener("focusout", ({ target }) => {
    if (isByKey) checkDates();
    if (timer || target.matches("[type=date]")) apply(target);
    lastField = null;
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    apply(null, { isForced: true });
  });
}
