// On a session's page: finding, marking and unfolding, all without losing the reader's place.
import { addressOf, isPlainClick, load, swap, visit } from "./swap.js";

const byId = (id) => document.getElementById(id);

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

// Going from hit to hit adds nothing to the history, so Back still leads to the search.
let finding = Promise.resolve();
function findAt(nextUrl) {
  // Each step waits for the one before it, which brings the link that it follows.
  finding = finding.then(async () => {
    const url = nextUrl();
    const regions = ["find-status", "note", "reading", "outline"].map(byId);
    if (url && (await visit(url, { replace: true, regions }))) reveal();
  });
}

function find(form, isBackwards) {
  const isSame = () => byId("find-text").value.trim() === new URLSearchParams(location.search).get("q");
  findAt(() => (isSame() ? byId(isBackwards ? "previous-hit" : "next-hit")?.href : addressOf(form)));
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

async function saveMarks(form, button) {
  const body = new URLSearchParams(new FormData(form, button));
  // A field called `action` hides the form's own property.
  const fresh = await load(form.getAttribute("action"), { method: "POST", body });
  if (fresh?.getElementById(form.id)) {
    swap(fresh, [form], { keepsTyping: false });
    if (document.activeElement === document.body) (byId("undo") ?? byId("new-note")).focus({ preventScroll: true });
  } else {
    const reason = fresh?.querySelector("main p")?.textContent ?? "The server cannot be reached.";
    byId("new-tag-problem").textContent = `Nothing was saved. ${reason}`;
  }
}

if (byId("reading")) {
  let isShifted = false;
  reveal();
  // Images that have loaded since may have pushed the hit away.
  if (location.hash === "#hit") addEventListener("load", reveal);

  document.addEventListener("keydown", (event) => {
    isShifted = event.shiftKey;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.matches("textarea")) {
      event.target.form.requestSubmit();
    }
  });
  document.addEventListener("submit", (event) => {
    if (!event.target.matches("#find, #note")) return;
    event.preventDefault();
    if (event.target.matches("#find")) find(event.target, isShifted);
    else saveMarks(event.target, event.submitter);
  });
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (!link || !isPlainClick(event)) return;
    if (link.matches("[data-step], [data-more]")) event.preventDefault();
    if (link.matches("[data-step]")) findAt(() => byId(link.id)?.href);
    if (link.matches("[data-more]")) showMore(link);
    link.closest(":popover-open")?.hidePopover();
  });
}
