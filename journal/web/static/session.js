// On a session's page: finding and unfolding, without losing the reader's place.
import { covered, holdPlace, isOnScreen, topRow } from "./place.js";
import { addressOf, all, byId, isPlainClick, load, parameter, visit } from "./swap.js";

// As the number of a match, this means an entry's last.
const LAST = 999_999;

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
  } else if (anchor && !parameter("at")) {
    // The entry is on another page of this session, and only the server knows which.
    location.replace(`?at=${encodeURIComponent(anchor)}${location.hash}`);
  }
}

function findAddress(more) {
  const url = addressOf(byId("find"));
  url.searchParams.delete("from");
  for (const [name, value] of Object.entries(more)) if (value) url.searchParams.set(name, value);
  return url;
}

// Going from hit to hit adds nothing to the history, so Back still leads to the search.
async function show(address) {
  const url = new URL(address);
  if (parameter("removed")) url.searchParams.set("removed", parameter("removed"));
  const restorePlace = holdPlace();
  const regions = ["find-status", "note", "reading", "outline"].map(byId);
  const isShown = await visit(url, { replace: true, regions });
  restorePlace();
  return isShown;
}

// The server knows entries and not the screen, so the match within the top one is chosen here.
async function showFromScreen(isBackwards) {
  const row = topRow() ?? (byId("summary") ? null : document.querySelector("[data-position]"));
  const position = Number(row?.dataset.position ?? 0);
  const onwards = (from) => findAddress({ from, backwards: isBackwards && 1, match: isBackwards && LAST });
  if (!(await show(onwards(position + (isBackwards && position ? 1 : 0))))) return false;
  const marks = all(`[data-position="${position}"] [data-match]`);
  if (!marks.length) return true;
  const isPassed = (mark) => mark.getBoundingClientRect().top < covered();
  const next = isBackwards ? marks.findLast(isPassed) : marks.find((mark) => !isPassed(mark));
  if (!next) return show(onwards(isBackwards ? position : position + 1));
  return next.id === "hit" || show(findAddress({ position, match: next.dataset.match }));
}

// Goes on from the current match or, with new text or after scrolling away, from what is on screen.
let finding = Promise.resolve();
function find(isBackwards) {
  // Each step waits for the one before it, which brings the link that it follows.
  finding = finding.then(async () => {
    const isSame = byId("find-text").value.trim() === parameter("q").trim();
    const link = byId(isBackwards ? "previous-hit" : "next-hit");
    const isAtHit = isSame && link && byId("hit") && isOnScreen(byId("hit"));
    if (await (isAtHit ? show(link.href) : showFromScreen(isBackwards))) reveal();
  });
}

async function showMore(link) {
  const block = link.parentElement.previousElementSibling;
  const entry = link.closest(".entry");
  const url = new URL(location);
  url.search = new URLSearchParams({ at: entry.id, q: parameter("q") });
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
