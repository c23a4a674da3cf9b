// Talking to the server. Addresses are relative, so the page also works under a proxy's prefix.

import { byId } from "./dom.js";

// A browser refuses to send a file that was saved again, and reports that as a network error.
async function checkUnchanged(file) {
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw Object.assign(new Error(`${file.name} has changed or moved since you chose it. Choose it again.`), { file });
  });
}

// With a form it posts, and without one it gets.
export async function ask(address, form, signal) {
  const key = byId("key").value.trim();
  // A header holds bytes, one to a character.
  const bytes = String.fromCharCode(...new TextEncoder().encode(key));
  const headers = key ? { Authorization: `Bearer ${bytes}` } : {};
  let response;
  try {
    response = await fetch(address, { method: form ? "POST" : "GET", body: form, headers, signal });
  } catch (error) {
    if (signal?.aborted) throw error;
    for (const file of form?.values() ?? []) if (file instanceof File) await checkUnchanged(file);
    throw new Error("The server cannot be reached. Is it still running?");
  }
  if (response.ok) return response;
  if (response.status === 401) {
    byId("key-box").hidden = false;
    byId("key").focus();
    throw new Error(key ? "That API key is wrong." : "This server needs an API key. Enter it above.");
  }
  const reply = await response.json().catch(() => ({}));
  // The code before a message and the backticks in it are for programs.
  const message = reply.error?.replace(`${reply.reason}: `, "").replace(/`(\w+)`/g, "$1");
  throw Object.assign(new Error(message ?? `The server answered ${response.status}. Try again.`), { reply });
}
