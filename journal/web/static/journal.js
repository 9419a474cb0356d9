// Keyboard shortcuts and other conveniences. Every page works without this file.
"use strict";

const all = (selector) => [...document.querySelectorAll(selector)];
document.documentElement.classList.add("scripted");

function moveFocus(direction) {
  const stops = all("[data-stop]");
  let index = stops.indexOf(document.activeElement.closest("[data-stop]"));
  if (index >= 0) {
    index += direction;
  } else {
    index = stops.findIndex((stop) => stop.getBoundingClientRect().top >= 0);
  }
  stops[index]?.focus({ preventScroll: true });
  stops[index]?.scrollIntoView({ block: "nearest" });
}

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, select, textarea");
  if (isTyping && event.key === "Escape") event.target.blur();
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/") {
    event.preventDefault();
    const box = document.querySelector("input[name=q]");
    box?.focus();
    box?.select();
  }
  if (event.key === "j") moveFocus(1);
  if (event.key === "k") moveFocus(-1);
});

for (const field of all("[data-live] select, [data-live] [type=checkbox]")) {
  field.addEventListener("change", () => field.form.requestSubmit());
}
for (const field of all("[data-live] [type=date]")) {
  // The date is valid as soon as one digit of the year is typed, so wait for a year from 2000 on.
  field.addEventListener("change", () => /^(2|$)/.test(field.value) && field.form.requestSubmit());
}

for (const button of navigator.clipboard ? all("[data-copy]") : []) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

if (matchMedia("(max-width: 60rem)").matches) {
  for (const details of all("[data-wide-only]")) details.open = false;
}

const here = document.querySelector(".outline .here");
if (here) here.closest(".outline").scrollTop = here.offsetTop - 80;

const anchor = decodeURIComponent(location.hash.slice(1));
if (anchor && document.querySelector(".talk")) {
  const entry = document.getElementById(anchor);
  if (entry) {
    entry.open = true;
    // The match may be far down a long output.
    const reveal = () => entry.querySelector("mark")?.scrollIntoView({ block: "nearest" });
    addEventListener("load", () => requestAnimationFrame(reveal));
  } else if (!new URLSearchParams(location.search).has("at")) {
    // The entry is on another page of this session, and only the server knows which.
    location.replace(`?at=${encodeURIComponent(anchor)}${location.hash}`);
  }
}
