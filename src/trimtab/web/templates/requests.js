// Talking to the server. Paths are relative, so that a proxy may put the study under any prefix.
const token = new URLSearchParams(location.search).get("token");
const byId = (id) => document.getElementById(id);
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

// An error with `final` set would only come again; any other is worth another try.
async function request(path, body) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const sending = body === undefined ? {} : { method: "POST", body: JSON.stringify(body) };
  const options = { headers, referrerPolicy: "origin", signal: AbortSignal.timeout(120_000) };
  const response = await fetch(path, { ...options, ...sending });
  if (response.ok) return response.headers.has("Content-Disposition") ? response.blob() : response.json();
  const { error } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error ?? `The server answered ${response.status}.`), {
    final: response.status < 500,
    lockedOut: response.status === 401,
  });
}

for (const link of document.querySelectorAll("a[data-private]")) {
  link.search = new URLSearchParams({ token });
}
