// The keyboard's shortcuts.
import { all } from "./swap.js";

function isOnScreen(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

// Moves on from what has the focus or was linked to. After scrolling away, from what is on screen.
function moveFocus(direction) {
  const stops = all("[data-stop]").filter((stop) => stop.checkVisibility?.() ?? true);
  const entry = document.activeElement.closest(".entry, [data-stop]") ?? document.querySelector(".target");
  let index = stops.findIndex((stop) => entry?.contains(stop));
  if (index >= 0 && isOnScreen(entry)) {
    index += direction;
  } else {
    const covered = document.querySelector(".toolbar")?.getBoundingClientRect().bottom ?? 0;
    index = stops.findIndex((stop) => stop.getBoundingClientRect().top >= covered);
    if (index < 0) index = stops.length - 1;
  }
  stops[index]?.focus({ preventScroll: true });
  stops[index]?.scrollIntoView({ block: "nearest" });
}

function startTyping(id) {
  document.getElementById(id)?.focus();
  document.getElementById(id)?.select();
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

const press = (selector) => document.querySelector(selector)?.click();
const SHORTCUTS = {
  "/": () => startTyping("search"),
  f: () => startTyping("find-text"),
  j: () => moveFocus(1),
  k: () => moveFocus(-1),
  n: () => press("#next-hit"),
  p: () => press("#previous-hit"),
  "[": () => press("[rel=prev]"),
  "]": () => press("[rel=next]"),
};

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const isTyping = target.matches("input:not([type=checkbox]), select, textarea");
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "Escape") {
    press(".image :checked");
    if (isTyping) {
      // A search box would also be emptied.
      event.preventDefault();
      target.blur();
    }
  } else if (target.matches("[data-day]") && key.startsWith("Arrow")) {
    event.preventDefault();
    moveInHeatmap(target, key);
  } else if (!isTyping && Object.hasOwn(SHORTCUTS, key)) {
    event.preventDefault();
    SHORTCUTS[key]();
  }
});
