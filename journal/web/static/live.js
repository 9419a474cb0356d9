// Adding a running session's new entries below those that are there. What is being read stays put.
import { holdPlace } from "./place.js";
import { all, byId, load, setParameter, swap } from "./swap.js";

const POLL_MS = 2000;
// So many of the last entries may still change: a call gets its result, and a turn its cost.
const UNSETTLED = 20;
const news = byId("news");
let unseen = [];

function merge(talk, freshTalk) {
  // The first is there only so that the second is drawn with the right dividers.
  const freshRows = [...freshTalk.children].slice(talk.children.length > UNSETTLED ? 1 : 0);
  for (const fresh of freshRows) {
    const old = talk.querySelector(`[data-position="${fresh.dataset.position}"]`);
    if (!old) {
      talk.append(fresh);
      unseen.push(fresh);
      continue;
    }
    const [entry, freshEntry] = [old, fresh].map((row) => row.querySelector(".entry"));
    if (entry.querySelector("[data-awaits]") && !freshEntry.querySelector("[data-awaits]")) {
      freshEntry.open = entry.open;
      entry.replaceWith(freshEntry);
    }
    old.querySelector(".turn-cost")?.remove();
    old.append(...all(".turn-cost", fresh));
  }
}

async function catchUp(talk) {
  const url = new URL(location);
  const isAtEnd = "atEnd" in talk.dataset;
  const start = [...talk.children].slice(-UNSETTLED - 1)[0]?.dataset.position ?? 1;
  url.searchParams.delete("through");
  if (isAtEnd) url.searchParams.set("start", start);
  const fresh = await load(url);
  const freshTalk = fresh?.querySelector(".talk");
  if (!freshTalk || !talk.isConnected) return;
  const isCaughtUp = !isAtEnd || "atEnd" in freshTalk.dataset;
  const rows = talk.children.length;
  if (isAtEnd) {
    merge(talk, freshTalk);
    setParameter("through", talk.lastElementChild?.dataset.position);
  }
  const requests = byId("requests");
  requests.append(...all("#requests > li", fresh).filter((item) => !byId(item.id)));
  swap(fresh, [byId("later")]);
  announce();
  if (isCaughtUp || rows === talk.children.length) {
    talk.dataset.progress = freshTalk.dataset.progress;
    url.searchParams.delete("start");
    refreshTop(isAtEnd ? await load(url) : fresh);
  }
}

// The cost, the summary and the count of hits are about the whole session.
function refreshTop(fresh) {
  const regions = ["heading", "facts", "summary", "find-status"].filter((id) => fresh?.getElementById(id));
  const restorePlace = holdPlace();
  swap(fresh, regions.map(byId).filter(Boolean));
  restorePlace();
}

function announce() {
  unseen = unseen.filter((row) => row.isConnected && row.getBoundingClientRect().top > innerHeight);
  news.hidden = !unseen.length;
  news.textContent = `${unseen.length} new ${unseen.length === 1 ? "entry" : "entries"} ↓`;
  if (unseen.length) news.href = `#${encodeURIComponent(unseen[0].querySelector(".entry").id)}`;
}

async function poll() {
  const talk = document.querySelector(".talk");
  try {
    const response = document.hidden ? null : await fetch(talk.dataset.progressUrl);
    if (response?.ok && (await response.text()) !== talk.dataset.progress) await catchUp(talk);
  } catch {
    // The server has stopped, and may come back.
  }
  setTimeout(poll, POLL_MS);
}

if (news) {
  setTimeout(poll, POLL_MS);
  addEventListener("scroll", () => unseen.length && announce(), { passive: true });
}
