// Talking to the server, and telling the user what went wrong.

export const byId = (id) => document.getElementById(id);

export class Gone extends Error {}

async function reach(url, request) {
  try {
    return await fetch(url, request);
  } catch {
    throw new Error("The server did not answer. Check that wordmover is running, and try again.");
  }
}

function failure(response, message) {
  const sentence = message?.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()).replace(/([^.])$/, "$1.");
  return new (response.status === 404 ? Gone : Error)(sentence || `The server failed (${response.status}).`);
}

export async function call(method, url, body) {
  const response = await reach(url, { method, body, headers: { "Content-Type": "application/json" } });
  const answer = await response.json().catch(() => null);
  if (!response.ok) throw failure(response, answer?.error);
  return answer;
}

// Gives the page, or the address that the server sent the browser on to. A refusal leaves the present page alone.
export async function load(url, request) {
  const response = await reach(url, request);
  if (response.ok && response.redirected) return { movedTo: response.url };
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) throw failure(response, page.getElementById("error")?.textContent);
  return { page };
}

export function report(error) {
  Object.assign(byId("error"), { textContent: error?.message ?? "", hidden: !error });
}

export function say(words) {
  byId("said").textContent = words;
}
