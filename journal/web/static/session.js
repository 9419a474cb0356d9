// On a session's page: finding and unfolding, without losing the reader's place.
import { holdPlace, isOnScreen, topRow } from "./place.js";
import { addressOf, byId, isPlainClick, load, visit } from "./swap.js";

function reveal() {
  const outline = byId("outline");
  const here = outline.querySelector(".here");
  if (here) outline.scrollTop = here.offsetTop - 80;
  const anchor = decodeURIComponent(location.hash.slice(1));
  const target = byId(anchor);
  if (anchor === "hit") {
    target?.scrollIntoView({ block: target.matches("mark") ? "center" : "start" });
  } else if (target) {
    target.open = true;
    // An older link leads to an entry, whose match may be far down a long output.
    target.querySelector("mark#hit")?.scrollIntoView({ block: "nearest" });
  } else if (anchor && !new URLSearchParams(location.search).has("at")) {
    // The entry is on another page of this session, and only the server knows which.
    location.replace(`?at=${encodeURIComponent(anchor)}${location.hash}`);
  }
}

// Goes on from the current hit or, with new text or after scrolling away, from what is on screen.
function nextAddress(isBackwards) {
  const isSame = byId("find-text").value.trim() === new URLSearchParams(location.search).get("q")?.trim();
  const current = document.querySelector(".target") ?? byId("hit");
  const link = byId(isBackwards ? "previous-hit" : "next-hit");
  if (isSame && link && current && isOnScreen(current)) return link.href;
  const url = addressOf(byId("find"));
  const from = topRow() ?? (byId("summary") ? null : document.querySelector("[data-position]"));
  url.searchParams.set("from", from?.dataset.position ?? "");
  if (isBackwards) url.searchParams.set("backwards", 1);
  return url;
}

// Going from hit to hit adds nothing to the history, so Back still leads to the search.
let finding = Promise.resolve();
function find(isBackwards) {
  // Each step waits for the one before it, which brings the link that it follows.
  finding = finding.then(async () => {
    const regions = ["find-status", "note", "reading", "outline"].map(byId);
    const restorePlace = holdPlace();
    if (!(await visit(nextAddress(isBackwards), { replace: true, regions }))) return;
    restorePlace();
    reveal();
  });
}

async function showMore(link) {
  const block = link.parentElement.previousElementSibling;
  const entry = link.closest(".entry");
  const url = new URL(location);
  url.search = new URLSearchParams({ at: entry.id, q: url.searchParams.get("q") ?? "" });
  const whole = (await load(url))?.getElementById(entry.id)?.querySelector(`[data-block="${block.dataset.block}"]`);
  if (!whole) return location.assign(link.href);
  whole.querySelector("#hit")?.removeAttribute("id");
  const cutAt = block.scrollHeight;
  block.replaceChildren(...whole.childNodes);
  block.scrollTop = cutAt - block.clientHeight / 2;
  block.tabIndex = 0;
  block.focus({ preventScroll: true });
  link.parentElement.remove();
}

if (byId("reading")) {
  let isShifted = false;
  reveal();
  // Images that have loaded since may have pushed the hit away.
  if (location.hash === "#hit") addEventListener("load", reveal);

  byId("find").addEventListener("keydown", (event) => (isShifted = event.shiftKey));
  byId("find").addEventListener("submit", (event) => {
    event.preventDefault();
    find(isShifted);
  });
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (!link || !isPlainClick(event)) return;
    if (link.matches("[data-step], [data-more]")) event.preventDefault();
    if (link.matches("[data-step]")) find(link.id === "previous-hit");
    if (link.matches("[data-more]")) showMore(link);
    link.closest(":popover-open")?.hidePopover();
  });
}
