// Showing another address without leaving the page, so that focus, typing and scrolling stay.

export const all = (selector, within = document) => [...within.querySelectorAll(selector)];
export const byId = (id) => document.getElementById(id);

export const UNREACHABLE = "The server cannot be reached. Is journal serve still running?";

let shownQuery = location.search;
let latest = 0;

// Resolves to null if the server cannot be reached.
export async function load(url, options) {
  try {
    const response = await fetch(url, options);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    showTrouble("");
    return fresh;
  } catch {
    return null;
  }
}

export const showTrouble = (text) => (byId("trouble").textContent = text);

export const typedBoxes = (within) =>
  all("input[id], textarea[id]", within).filter((box) => box.value !== box.defaultValue);

// Puts text back in its box. An edit goes by the note that it changes, or else becomes a new note.
export function retype({ id, value, defaultValue }) {
  const edited = defaultValue && all(".note textarea").find((box) => box.defaultValue === defaultValue);
  const box = edited || byId(id.startsWith("note-") ? "new-note" : id);
  if (!box) return;
  box.value = edited || box.id === id ? value : `${box.value}\n${value}`.trim();
  if (edited) box.closest("details").open = true;
}

// Gives each region the content that it has in `fresh`, but keeps typing, folds and focus.
export function swap(fresh, regions) {
  const focused = document.activeElement;
  for (const region of regions) {
    const [typed, folds] = [typedBoxes(region), all("details[id]", region)];
    region.replaceChildren(...fresh.getElementById(region.id).childNodes);
    typed.forEach(retype);
    for (const { id, open } of folds) {
      if (byId(id) && !byId(id).matches(".target, :has(#hit)")) byId(id).open = open;
    }
  }
  if (focused.isConnected) return;
  const again = byId(focused.id) ?? all("a").find((link) => link.href === focused.href);
  again?.focus({ preventScroll: true });
}

// Resolves to whether the address is now on show. A later call wins over one that still waits.
export async function visit(url, { replace = false, regions = all("[data-swap]") } = {}) {
  const own = ++latest;
  document.body.setAttribute("aria-busy", "true");
  const fresh = await load(url);
  if (own !== latest) return false;
  document.body.removeAttribute("aria-busy");
  if (!fresh) {
    showTrouble(UNREACHABLE);
    return false;
  }
  if (!regions.every((region) => fresh.getElementById(region.id))) {
    // It is an error, which the browser can show as it always does.
    location.assign(url);
    return false;
  }
  history[replace ? "replaceState" : "pushState"](null, "", url);
  shownQuery = location.search;
  document.title = fresh.title;
  swap(fresh, regions);
  return true;
}

// Notes in the address what the page now shows, so that a reload shows it too.
export function setParameter(name, value) {
  const url = new URL(location);
  if (value) url.searchParams.set(name, value);
  else url.searchParams.delete(name);
  history.replaceState(history.state, "", url);
  shownQuery = location.search;
}

export const parameter = (name, query = location.search) => new URLSearchParams(query).get(name) ?? "";

export function addressOf(form) {
  const url = new URL(form.action);
  url.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  return url;
}

export const isPlainClick = (event) => !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);

// After Back or Forward, only the server knows what the controls and the lists should show.
addEventListener("popstate", () => location.search !== shownQuery && location.reload());
addEventListener("pageshow", (event) => event.persisted && location.reload());
