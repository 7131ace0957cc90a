// Forms that are answered in place, so that nothing typed is lost and Back sends nothing again.

import { byId, load, report, say } from "./server.js";

let latest = 0;

async function send(form, source) {
  const body = new FormData(form);
  const turn = ++latest;
  if (source?.name && source.tagName === "BUTTON") body.set(source.name, source.value);
  if (source?.name) body.set("changed", source.name);
  const label = source?.matches("[data-busy]") ? source : source?.closest("label")?.querySelector("[data-busy]");
  if (label) label.dataset.idle ??= label.textContent;
  if (label) label.textContent = label.dataset.busy;
  // The server keeps the file. So the same one can be chosen again once it is corrected.
  for (const input of form.querySelectorAll("input[type=file]")) input.value = "";
  try {
    const { page, movedTo } = await load(form.getAttribute("action") ?? location.href, { method: "POST", body });
    if (movedTo) location.assign(movedTo);
    else if (turn === latest) replaceWith(page);
  } catch (error) {
    report(error);
  } finally {
    if (label) label.textContent = label.dataset.idle;
  }
}

function replaceWith(page) {
  const focused = document.activeElement.id;
  const opened = [...document.querySelectorAll("details[id][open]")].map(({ id }) => id);
  document.querySelector("main").replaceWith(page.querySelector("main"));
  for (const id of opened) byId(id)?.setAttribute("open", "");
  byId(focused)?.focus({ preventScroll: true });
  say(document.querySelector("[data-answer] h2")?.textContent ?? "");
}

document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-swap]")) return;
  event.preventDefault();
  send(event.target, event.submitter);
});

for (const [kind, selector] of [["change", "[data-refresh]"], ["click", "button[data-refresh]"]]) {
  document.addEventListener(kind, ({ target }) => {
    if (target.matches(selector) && (target.type !== "file" || target.files.length)) send(target.form, target);
  });
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-back]")) history.length > 1 ? history.back() : location.assign("/");
});
