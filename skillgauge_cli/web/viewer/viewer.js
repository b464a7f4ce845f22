"use strict";
const all = (selector) => [...document.querySelectorAll(selector)];
const [state, submit, picker, back, next] = ["state", "submit", "case", "back", "next"].map((id) =>
  document.getElementById(id),
);

for (const tab of all("[role=tab]")) {
  tab.onclick = () => {
    for (const other of all("[role=tab]")) {
      other.setAttribute("aria-selected", other === tab);
      document.getElementById(other.getAttribute("aria-controls")).hidden = other !== tab;
    }
  };
}

function show(position) {
  picker.selectedIndex = position;
  all(".case").forEach((section, at) => (section.hidden = at !== position));
  back.disabled = position <= 0;
  next.disabled = position >= picker.length - 1;
  history.replaceState(null, "", `#${position + 1}`);
}
picker.onchange = () => show(picker.selectedIndex);
back.onclick = () => show(picker.selectedIndex - 1);
next.onclick = () => show(picker.selectedIndex + 1);
show(Math.max(0, Math.min(parseInt(location.hash.slice(1)) || 1, picker.length) - 1));

const served = "served" in document.body.dataset;
const unsaved = new Set();
let timer;
let saving = Promise.resolve();

function feedback(boxes, status) {
  const timestamp = new Date().toISOString();
  const reviews = boxes.map((box) => {
    const was = JSON.parse(box.dataset.was);
    // A box tidies its text, so one that was not typed in gives back what was saved.
    return { run_id: box.name, feedback: unsaved.has(box) ? box.value : was, timestamp, ...(served && { was }) };
  });
  return JSON.stringify({ reviews, status }, null, 2);
}

function markSaved(box, text) {
  box.dataset.was = JSON.stringify(text);
  if (box.value === text) unsaved.delete(box);
}

function tell(text, hasFailed = false) {
  state.textContent = text;
  state.classList.toggle("failed", hasFailed);
}

// Saves go one after another, so that an older text never lands last.
function save(status) {
  clearTimeout(timer);
  saving = saving.then(async () => {
    const boxes = [...unsaved];
    const texts = boxes.map((box) => box.value);
    const response = await fetch("feedback", { method: "POST", body: feedback(boxes, status) }).catch(() => null);
    if (response?.ok) {
      boxes.forEach((box, at) => markSaved(box, texts[at]));
      return tell(state.dataset.saved);
    }
    const why = await response?.text().catch(() => null);
    tell(`${state.dataset.failed} ${why ?? state.dataset.retrying}`, true);
    // A refusal would only be repeated, but a full disk or a lost connection may pass.
    if (!response || response.status >= 500) {
      clearTimeout(timer);
      timer = setTimeout(save, 2000, status);
    }
  });
}

function download() {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([feedback(all("textarea"), "complete")], { type: "application/json" }));
  link.download = "feedback.json";
  link.click();
  [...unsaved].forEach((box) => markSaved(box, box.value));
  tell(state.dataset.downloaded);
}

document.addEventListener("input", ({ target }) => {
  if (!target.matches("textarea")) return;
  unsaved.add(target);
  if (!state.matches(".failed")) tell("");
  clearTimeout(timer);
  if (served) timer = setTimeout(save, 600, "in_progress");
});
submit.onclick = () => {
  tell("");
  if (served) save("complete");
  else download();
};
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
