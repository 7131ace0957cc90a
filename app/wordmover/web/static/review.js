// Deciding on pairs, by button or by key. The card stays, and shows what the server has made of it.

import { byId, call, load, report, say } from "./server.js";

const pairs = () => [...document.querySelectorAll(".pair")];
const taken = [];
let busy = false;

function focusOn(element) {
  element?.focus({ preventScroll: true });
  element?.scrollIntoView({ block: "nearest" });
}

async function refresh(card) {
  const { page } = await load(card.dataset.source);
  byId("counters").replaceWith(page.getElementById("counters"));
  const fresh = page.getElementById(card.id);
  if (fresh) card.replaceWith(fresh);
  else card.replaceChildren(Object.assign(document.createElement("p"), { className: "muted", textContent: "Undone." }));
  return fresh ?? card;
}

// The first open pair from this one on. After a swap another row stands for it, so then its card tells the place.
function nextOpen(pair, card) {
  const all = pairs();
  const from = byId(pair.id) ?? card;
  const later = (each) => from.compareDocumentPosition(each) & Node.DOCUMENT_POSITION_FOLLOWING;
  return all.find((each) => each.matches("[data-open]") && later(each)) ?? document.querySelector("[rel=next]");
}

async function act(button) {
  if (busy) return;
  busy = true;
  const pair = button.closest(".pair");
  const card = pair.closest("article");
  const { action, row, of, undo } = button.dataset;
  const url = `/v1/jobs/${encodeURIComponent(card.dataset.job)}/decisions`;
  try {
    if (undo) await call("DELETE", `${url}/${undo}`);
    else taken.push((await call("POST", url, JSON.stringify({ action, row: Number(row), of: Number(of) })))?.number);
    report(null);
    const fresh = await refresh(card);
    say(`${undo ? "Undone" : button.textContent}. ${byId("reviewed").textContent}.`);
    focusOn((undo ? null : nextOpen(pair, fresh)) ?? byId(pair.id) ?? fresh.querySelector("[data-open], .pair"));
  } catch (error) {
    report(error);
  } finally {
    busy = false;
  }
}

function latestUndo() {
  for (const number of taken.toReversed()) {
    const button = document.querySelector(`[data-undo="${number}"]`);
    if (button) return button;
  }
}

function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

document.addEventListener("click", ({ target, detail: clicks }) => {
  // The second half of a double click would land on whatever has taken the button's place.
  if (target.matches("button[data-key]") && clicks < 2) act(target);
});

document.addEventListener("keydown", (event) => {
  const { target, ctrlKey, metaKey, altKey, repeat } = event;
  if (ctrlKey || metaKey || altKey || target.matches("input, select, textarea")) return;
  // A Chinese input method gives no letter, but the key's place is known.
  const key = /^[a-z]$/i.test(event.key) ? event.key.toLowerCase() : event.code.replace("Key", "").toLowerCase();
  const pair = target.closest(".pair");
  if (key === "j" || key === "k") {
    const all = pairs();
    const first = key === "j" ? all.find(isInView) : all.findLast(isInView);
    focusOn(pair ? all[all.indexOf(pair) + (key === "j" ? 1 : -1)] : first);
  } else if (/^[ynsu]$/.test(key) && !repeat) {
    const button = pair?.querySelector(`[data-key=${key}]`) ?? (key === "u" ? latestUndo() : null);
    if (button && pair && !isInView(pair)) focusOn(pair);
    else if (button) act(button);
  }
});

document.querySelector(".pair[data-open]")?.focus({ preventScroll: true });
