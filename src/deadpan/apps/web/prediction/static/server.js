// Talking to the server. Addresses are relative, so the page also works under a proxy's prefix.

import { byId } from "./dom.js";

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
    throw signal?.aborted ? error : new Error("The server cannot be reached. Is it still running?");
  }
  if (response.ok) return response;
  if (response.status === 401) {
    byId("key-box").hidden = false;
    byId("key").focus();
    throw new Error(key ? "That API key is wrong." : "This server needs an API key. Enter it above.");
  }
  const reply = await response.json().catch(() => ({}));
  throw new Error(reply.error ?? `The server answered ${response.status}. Try again.`);
}
