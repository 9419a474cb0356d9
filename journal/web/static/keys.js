// The keyboard's shortcuts.
import { covered, isOnScreen, topRow } from "./place.js";
import { all, byId } from "./swap.js";

const press = (selector) => document.querySelector(selector)?.click();

// Moves on from what has the focus or was linked to. After scrolling away, from what is on screen.
function moveFocus(direction) {
  const stops = all("[data-stop]").filter((stop) => stop.checkVisibility?.() ?? true);
  const entry = document.activeElement.closest(".entry, [data-stop]") ?? document.querySelector(".target");
  let index = stops.findIndex((stop) => entry?.contains(stop));
  if (index >= 0 && isOnScreen(entry)) {
    index += direction;
  } else {
    index = stops.findIndex((stop) => stop.getBoundingClientRect().top >= covered());
    if (index < 0) index = stops.length - 1;
  }
  stops[index]?.focus({ preventScroll: true });
  stops[index]?.scrollIntoView({ block: "nearest" });
}

// A box may be far from what is being read, so Escape in its form leads back there.
let left = null;
function startTyping(id) {
  const box = byId(id);
  if (!box) return;
  if (byId("outline")?.matches(":popover-open")) byId("outline").hidePopover();
  left = isOnScreen(box) ? null : { form: box.form, y: scrollY };
  box.focus({ preventScroll: !left });
  if (box.type === "search") box.select();
}

function stopTyping(control) {
  control.blur();
  if (left && left.form === control.form) scrollTo(0, left.y);
  left = null;
}

function goToOutline() {
  if (document.querySelector(".outline-button")?.offsetParent) press(".outline-button");
  const position = Number(topRow()?.dataset.position ?? 0);
  const requests = all("#requests [id^=request-]");
  const current = requests.findLast((item) => item.id.replace("request-", "") <= position);
  (current ?? byId("outline"))?.querySelector("a")?.focus();
}

// In the heatmap, up and down go to the next active day, and left and right by a week or more.
function moveInHeatmap(day, key) {
  const days = all("[data-day]");
  const daysAfter = (one) => one.dataset.day - day.dataset.day;
  const next = {
    ArrowUp: days[days.indexOf(day) - 1],
    ArrowDown: days[days.indexOf(day) + 1],
    ArrowLeft: days.findLast((one) => daysAfter(one) <= -7) ?? days[0],
    ArrowRight: days.find((one) => daysAfter(one) >= 7) ?? days.at(-1),
  }[key];
  if (!next) return;
  day.setAttribute("tabindex", -1);
  next.setAttribute("tabindex", 0);
  next.focus();
}

const SHORTCUTS = {
  "/": () => startTyping("search"),
  a: () => startTyping("new-note"),
  f: () => startTyping("find-text"),
  j: () => moveFocus(1),
  k: () => moveFocus(-1),
  n: () => press("#next-hit"),
  o: goToOutline,
  p: () => press("#previous-hit"),
  s: () => press("#star"),
  "[": () => press("[rel=prev]"),
  "]": () => press("[rel=next]"),
};

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const isTyping = target.matches("input:not([type=checkbox]), select, textarea");
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "Escape") {
    press(".image :checked");
    if (isTyping || target.closest("#note")) {
      // A search box would also be emptied.
      event.preventDefault();
      stopTyping(target);
    }
  } else if (target.matches("[data-day]") && key.startsWith("Arrow")) {
    event.preventDefault();
    moveInHeatmap(target, key);
  } else if (!isTyping && Object.hasOwn(SHORTCUTS, key)) {
    event.preventDefault();
    SHORTCUTS[key]();
  }
});

// After Back, `j` goes on from the link that was followed.
document.addEventListener("click", ({ target }) => {
  const link = target.closest("a[data-stop]");
  if (link) history.replaceState({ followed: link.href }, "");
});
all("a[data-stop]").find((link) => link.href === history.state?.followed)?.focus({ preventScroll: true });
