// Keeping the banner true while the first ingest goes on, and showing its first sessions.
import { byId, load, swap } from "./swap.js";

const POLL_MS = 2000;
const banner = byId("filling");

async function poll() {
  const front = document.hidden ? null : await load(banner.dataset.front);
  const isFilling = front?.getElementById("filling");
  if (front?.getElementById("main")) {
    if (byId("no-sessions") && !(isFilling && front.getElementById("no-sessions"))) {
      return location.reload();
    }
    if (!isFilling) {
      banner.textContent = "The journal is complete. Reload this page to see all of it.";
      return;
    }
    swap(front, [banner]);
  }
  setTimeout(poll, POLL_MS);
}

if (banner) setTimeout(poll, POLL_MS);
