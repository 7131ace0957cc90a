"use strict";

const byId = (id) => document.getElementById(id);

async function call(url, request) {
  const response = await fetch(url, request);
  const body = response.status === 204 ? null : await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

function report(error) {
  byId("error").textContent = error.message;
  byId("error").hidden = false;
  byId("error").scrollIntoView({ block: "nearest" });
}

function show(job) {
  if (job) location.assign(`/jobs/${encodeURIComponent(job.id)}`);
  else location.reload();
}

for (const control of document.querySelectorAll("button[data-url], g[data-url]")) {
  const { url, method = "POST", row, threshold, confirm: question } = control.dataset;
  const act = () => {
    if (question && !confirm(question)) return;
    const body = JSON.stringify(row ? { row: Number(row) } : { threshold: Number(threshold) });
    call(url, { method, body, headers: { "Content-Type": "application/json" } }).then(show, report);
  };
  control.addEventListener("click", act);
  if (control.tagName === "g") control.addEventListener("keydown", (event) => event.key === "Enter" && act());
}

const upload = byId("upload");
if (upload) {
  const { file } = upload.elements;
  file.addEventListener("change", () => (byId("chosen").textContent = [...file.files].map(({ name }) => name).join(", ") || "Choose a file"));
  upload.addEventListener("submit", (event) => {
    event.preventDefault();
    const options = {};
    for (const { dataset, value } of upload.querySelectorAll("[data-option]")) {
      const isList = dataset.option === "text_columns";
      if (value) options[dataset.option] = isList ? value.split(",").map((name) => name.trim()) : value;
    }
    const body = new FormData(upload);
    body.set("options", JSON.stringify(options));
    const button = upload.querySelector("button");
    Object.assign(button, { disabled: true, textContent: "Reading…" });
    call("/v1/uploads", { method: "POST", body })
      .then(show, report)
      .finally(() => Object.assign(button, { disabled: false, textContent: "Start" }));
  });
}

async function watch(bar) {
  try {
    const job = await call(`${bar.dataset.url}?wait=0.5`);
    if (job.finished_at) return location.reload();
    bar.value = job.progress;
    byId("stage").textContent = job.waiting_for ? `Waiting for ${job.waiting_for}` : `${job.status}: ${job.stage}`;
    watch(bar);
  } catch (error) {
    byId("stage").textContent = error.message;
    setTimeout(watch, 2000, bar);
  }
}

if (byId("progress")) watch(byId("progress"));
