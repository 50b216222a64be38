// Keeps the visitor's file and typed labels in their browser, and hands them back after a reload or a restart.
let lastSent, lastFile;
let fileWork = Promise.resolve();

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

// A tab remembers which of the kept files is its own. A new tab takes any.
const OWN_FILE = "nshot-file";

async function restoreFile(setTriggerValue) {
  const identities = await inStore((store) => store.getAllKeys());
  const own = sessionStorage.getItem(OWN_FILE);
  const identity = identities.includes(own) ? own : identities[0];
  if (!identity) return;
  sessionStorage.setItem(OWN_FILE, identity);
  const kept = await inStore((store) => store.get(identity));
  setTriggerValue("restored", { ...kept, entries: storedEntries(kept.name) });
}

async function keepFile(file, setStateValue) {
  const before = sessionStorage.getItem(OWN_FILE);
  if (before && before !== file?.identity) {
    sessionStorage.removeItem(OWN_FILE);
    await inStore((store) => store.delete(before));
  }
  if (!file) return;
  const content = file.content ?? (await inStore((store) => store.get(file.identity)))?.content;
  if (!content) return;
  await inStore((store) => store.put({ name: file.name, content, choices: file.choices }, file.identity));
  sessionStorage.setItem(OWN_FILE, file.identity);
  if (file.content) setStateValue("kept", file.visit);
}

export default function ({ data, parentElement, setStateValue, setTriggerValue }) {
  const refused = () => {
    parentElement.querySelector("p").hidden = false;
  };
  const file = JSON.stringify([data.session, data.may_restore, data.file?.visit, data.file?.choices]);
  if (file !== lastFile) {
    const step = () => (data.may_restore ? restoreFile(setTriggerValue) : keepFile(data.file, setStateValue));
    fileWork = fileWork.then(step).catch(refused);
  }
  lastFile = file;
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
    const news = { name: data.name, visit: data.visit, entries: later(entries, data.entries) };
    if (Object.keys(news.entries).length && JSON.stringify(news) !== lastSent) {
      lastSent = JSON.stringify(news);
      setStateValue("typed", news);
    }
  };
  window.nshotKeepLabels = keep;
  keep({});
}
