// Where the reader is on the page.
import { all } from "./swap.js";

export function isOnScreen(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

// How much of the top of the screen a session's toolbar hides.
export const covered = () => document.querySelector(".toolbar")?.getBoundingClientRect().bottom ?? 0;

// The row of a session that is at the top of the screen, unless what comes before the rows is.
export function topRow() {
  const rows = all("[data-position]");
  if (!rows.length || rows[0].getBoundingClientRect().top > covered()) return null;
  return rows.find((row) => row.getBoundingClientRect().bottom > covered()) ?? rows.at(-1);
}

// Returns a function that scrolls the first row on screen back to where it is now, even if it has
// been replaced. A reader who has little of the rows on screen is reading what comes before them.
export function holdPlace() {
  const first = document.querySelector("[data-position]");
  const row = topRow() ?? (first?.getBoundingClientRect().top < innerHeight / 2 ? first : null);
  const top = row?.getBoundingClientRect().top;
  return () => {
    const now = row && document.querySelector(`[data-position="${row.dataset.position}"]`);
    if (now) scrollBy(0, now.getBoundingClientRect().top - top);
  };
}
