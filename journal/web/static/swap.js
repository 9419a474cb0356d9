// Showing another address without leaving the page, so that focus, typing and scrolling stay.

export const all = (selector, within = document) => [...within.querySelectorAll(selector)];
export const byId = (id) => document.getElementById(id);

let shownQuery = location.search;
let latest = 0;

// Resolves to null if the server cannot be reached.
export async function load(url, options) {
  try {
    const response = await fetch(url, options);
    return new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    return null;
  }
}

export const typedBoxes = (within) =>
  all("input[id], textarea[id]", within).filter((box) => box.value !== box.defaultValue);

// Puts text back in a box, provided that it still starts from what it did when the text was typed.
export function retype({ id, value, defaultValue }) {
  const box = byId(id);
  if (!box || (defaultValue && box.defaultValue !== defaultValue)) return;
  box.value = value;
  if (box.closest("details")) box.closest("details").open = true;
}

// Gives each region the content that it has in `fresh`. Boxes keep what was typed in them.
export function swap(fresh, regions) {
  const focused = document.activeElement;
  for (const region of regions) {
    const typed = typedBoxes(region);
    region.replaceChildren(...fresh.getElementById(region.id).childNodes);
    typed.forEach(retype);
  }
  if (!focused.isConnected) byId(focused.id)?.focus({ preventScroll: true });
}

// Resolves to whether the address is now on show. A later call wins over one that still waits.
export async function visit(url, { replace = false, regions = all("[data-swap]") } = {}) {
  const own = ++latest;
  document.body.setAttribute("aria-busy", "true");
  const fresh = await load(url);
  if (own !== latest) return false;
  document.body.removeAttribute("aria-busy");
  if (!regions.every((region) => fresh?.getElementById(region.id))) {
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

export function addressOf(form) {
  const url = new URL(form.action);
  url.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  return url;
}

export const isPlainClick = (event) => !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);

// After Back or Forward, only the server knows what the controls and the lists should show.
addEventListener("popstate", () => location.search !== shownQuery && location.reload());
addEventListener("pageshow", (event) => event.persisted && location.reload());
