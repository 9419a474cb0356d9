// Saving stars, tags and notes in place, and keeping what is not saved yet.
import { holdPlace } from "./place.js";
import { UNREACHABLE, byId, load, parameter, retype, setParameter, showTrouble, swap, typedBoxes } from "./swap.js";

const form = byId("note");
// A field called `action` hides the form's own property.
const action = form?.getAttribute("action");
let saving = Promise.resolve();

const drafts = () => typedBoxes(form).map(({ id, value, defaultValue }) => ({ id, value, defaultValue }));
const keepDrafts = () => sessionStorage.setItem(action, JSON.stringify(drafts()));

async function save(pressed) {
  // An earlier save may have turned the star over since it was pressed.
  const button = byId(pressed?.id) ?? pressed;
  const [body, sent] = [new URLSearchParams(new FormData(form)), drafts()];
  if (button?.name) body.set(button.name, button.value);
  // From here on, a box counts as typed in only for what is typed while the answer is awaited.
  for (const box of typedBoxes(form)) box.defaultValue = box.value = box.id.startsWith("new-") ? "" : box.value;
  const fresh = await load(action, { method: "POST", body });
  if (fresh?.getElementById(form.id)) {
    const restorePlace = holdPlace();
    const hadFocus = form.contains(document.activeElement);
    swap(fresh, [form, byId("starring")]);
    restorePlace();
    setParameter("removed", parameter("removed", form.elements.back.value));
    // A tag that was refused is still a draft.
    const tag = byId("new-tag");
    [tag.value, tag.defaultValue] = [tag.value, ""];
    if (hadFocus && !form.contains(document.activeElement)) {
      (form.querySelector("[name=undo]") ?? byId("new-note")).focus({ preventScroll: true });
    }
  } else {
    for (const { id, value, defaultValue } of sent) {
      const box = byId(id);
      [box.value, box.defaultValue] = [id.startsWith("new-") ? value + box.value : box.value, defaultValue];
    }
    showTrouble(`Nothing was saved. ${fresh?.querySelector("main p")?.textContent ?? UNREACHABLE}`);
  }
  keepDrafts();
}

if (byId("starring")) {
  JSON.parse(sessionStorage.getItem(action) ?? "[]").forEach(retype);
  form.addEventListener("input", keepDrafts);
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    saving = saving.then(() => save(event.submitter));
  });
}
