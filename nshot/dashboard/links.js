// Completes the address of a page that was just opened, without a new entry in the history.
const canonical = (query) => {
  const parameters = new URLSearchParams(query);
  parameters.sort();
  return parameters.toString();
};

export default function ({ data }) {
  const isStillThere = canonical(location.search) === canonical(data.from) && location.pathname.endsWith(`/${data.page}`);
  if (isStillThere) history.replaceState({}, "", location.pathname + (data.to ? `?${data.to}` : ""));
}
