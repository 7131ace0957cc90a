// Buttons that call the API, a job's progress, and keeping the list of jobs fresh.

import { Gone, byId, call, load, report } from "./server.js";

const LIST_SECONDS = 2;
const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));

document.addEventListener("click", async ({ target: button }) => {
  if (!button.matches("button[data-url]") || button.ariaBusy) return;
  const { url, method = "POST", body, confirm: question, then: form } = button.dataset;
  if (question && !confirm(question)) return;
  button.ariaBusy = "true";
  try {
    const job = await call(method, url, body);
    if (form) byId(form).requestSubmit();
    else if (job) location.assign(`/jobs/${encodeURIComponent(job.id)}`);
    else location.reload();
  } catch (error) {
    button.ariaBusy = null;
    report(error);
  }
});

async function watchProgress(bar) {
  for (;;) {
    try {
      const job = await call("GET", `${bar.dataset.job}?wait=0.5`);
      if (job.finished_at) return location.reload();
      bar.value = job.progress;
      byId("percent").textContent = `${Math.floor(100 * job.progress)}%`;
      const doing = job.status === "queued" ? "Starting" : `Step: ${job.stage}`;
      byId("stage").textContent = job.waiting_for ? `Waiting for ${job.waiting_for}` : doing;
    } catch (error) {
      if (error instanceof Gone) return location.reload();
      byId("stage").textContent = error.message;
      await pause(2);
    }
  }
}

async function watchList() {
  for (;;) {
    await pause(LIST_SECONDS);
    const { page } = document.hidden ? {} : await load(location.href).catch(() => ({}));
    const [shown, fresh] = [byId("jobs"), page?.getElementById("jobs")];
    if (!fresh || fresh.isEqualNode(shown)) continue;
    const links = (list) => [...list.querySelectorAll("a, button")];
    const focused = links(shown).find((each) => each === document.activeElement);
    shown.replaceWith(fresh);
    links(fresh).find((each) => focused?.isEqualNode(each))?.focus({ preventScroll: true });
  }
}

if (byId("progress")) watchProgress(byId("progress"));
if (byId("jobs")) watchList();
window.addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
