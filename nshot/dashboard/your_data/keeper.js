// Keeps the visitor's file and typed labels in their browser, and hands them back after a reload or a restart.
let lastSent, restoredFor, lastKept;

function inStore(change) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("nshot", 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore("upload");
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => {
      const transaction = opening.result.transaction("upload", "readwrite");
      const request = change(transaction.objectStore("upload"));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
      opening.result.close();
    };
  });
}

const placeOf = (name) => `nshot-labels-1:${name}`;
const storedEntries = (name) => JSON.parse(localStorage.getItem(placeOf(name)) ?? "{}");
const later = (entries, than) =>
  Object.fromEntries(Object.entries(entries).filter(([key, [version]]) => version > (than[key]?.[0] ?? 0)));

async function keepFile({ file, session, may_restore }, setStateValue, setTriggerValue) {
  if (may_restore) {
    if (restoredFor === session) return;
    restoredFor = session;
    const [kept, choices] = await Promise.all(["file", "choices"].map((key) => inStore((store) => store.get(key))));
    if (kept) setTriggerValue("restored", { ...kept, choices, entries: storedEntries(kept.name) });
  } else if (!file) {
    if (lastKept !== null) await inStore((store) => store.clear());
    lastKept = null;
  } else if (JSON.stringify([session, file.identity, file.choices]) !== lastKept) {
    lastKept = JSON.stringify([session, file.identity, file.choices]);
    await inStore((store) => store.put(file.choices, "choices"));
    if (file.content) {
      await inStore((store) => store.put({ name: file.name, content: file.content }, "file"));
      setStateValue("kept", file.identity);
    }
  }
}

export default function ({ data, parentElement, setStateValue, setTriggerValue }) {
  const refused = () => {
    parentElement.querySelector("p").hidden = false;
  };
  keepFile(data, setStateValue, setTriggerValue).catch(refused);
  if (!data.name) return;

  let entries = data.entries;
  const keep = (typed) => {
    try {
      entries = { ...entries, ...later(storedEntries(data.name), entries) };
    } catch {
      refused();
    }
    // The clock keeps versions apart between browsers, and the count keeps them rising whatever the clock says.
    const version = Object.values(entries).reduce((most, [own]) => Math.max(most, own + 1), Date.now());
    for (const [key, value] of Object.entries(typed)) entries = { ...entries, [key]: [version, value] };
    try {
      if (Object.keys(entries).length) localStorage.setItem(placeOf(data.name), JSON.stringify(entries));
    } catch {
      refused();
    }
    const news = { name: data.name, session: data.session, entries: later(entries, data.entries) };
    if (Object.keys(news.entries).length && JSON.stringify(news) !== lastSent) {
      lastSent = JSON.stringify(news);
      setStateValue("typed", news);
    }
  };
  window.nshotKeepLabels = keep;
  keep({});
}
