// The changes that the site has not confirmed yet, in order. They outlast a reload and a restart.

// Each change has a key of its own, so that two tabs never write over each other's.
const PREFIX = `${location.pathname} `;

// Where a browser forbids storage, the prompt on leaving is the only guard.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

function stored(storage) {
  const keys = Object.keys(storage).filter((key) => key.startsWith(PREFIX));
  return keys.map((key) => JSON.parse(storage[key])).sort((a, b) => a.place - b.place);
}

export const outbox = withStorage(stored) ?? [];

export function enqueue(number, route, body, previous) {
  const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const place = Math.max(Date.now(), (outbox.at(-1)?.place ?? 0) + 1);
  const change = { place, number, route, body: { id, ...body }, previous };
  outbox.push(change);
  withStorage((storage) => storage.setItem(PREFIX + id, JSON.stringify(change)));
}

export function dequeue() {
  const { body } = outbox.shift();
  withStorage((storage) => storage.removeItem(PREFIX + body.id));
}
