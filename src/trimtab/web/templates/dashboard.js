const view = { show: "all", sort: 0, descending: true, page: 0 };
const slots = [...document.querySelectorAll("[data-part]")];
let asked = 0; // counts requests, so that a late reply cannot replace a newer one

// Replaces a part, but keeps what the reader did to it: zoom, focus, scrolling, open details.
function replace(slot, { version, html }) {
  const before = new Map([...slot.querySelectorAll("[id]")].map((each) => [each.id, each]));
  const scrolled = new Map([...before].map(([id, e]) => [id, [e.scrollLeft, e.scrollTop]]));
  const focused = slot.contains(document.activeElement) && document.activeElement.id;
  slot.innerHTML = html;
  slot.dataset.version = version;
  for (const element of slot.querySelectorAll("[id]")) {
    const old = before.get(element.id);
    if (old?.layout) {
      old.dataset.figure = element.dataset.figure;
      old.style.height = element.style.height;
      old.ariaLabel = element.ariaLabel;
      element.replaceWith(old);
    }
    if (old?.open) element.open = true;
  }
  for (const [id, old] of before) {
    if (scrolled.get(id).some(Boolean)) byId(id)?.scrollTo(...scrolled.get(id));
    if (old.layout && !old.isConnected) {
      figureSizes.unobserve(old);
      Plotly.purge(old);
    }
  }
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

// Browsers without :open cannot tell whether a menu is open, so there it may close on an update.
const MENU = CSS.supports("selector(:open)") ? "select:open" : ":not(*)";

async function refresh() {
  const turn = ++asked;
  const known = slots.map((slot) => slot.dataset.version).join(" ");
  try {
    const parts = await request(`api/parts?${new URLSearchParams({ ...view, known })}`);
    if (turn !== asked) return;
    byId("offline").hidden = true;
    for (const slot of slots) {
      const part = parts[slot.dataset.part];
      if (part && !slot.querySelector(MENU)) replace(slot, part);
    }
  } catch (error) {
    byId("offline").hidden = false;
    byId("offline").textContent = error.lockedOut
      ? "This link has ended. Open the one that trimtab serve printed last."
      : "No reply from the server, so this page may be out of date. Trying again.";
  }
  await drawFigures(document);
}

function look(changes) {
  Object.assign(view, changes);
  refresh();
}

// Sends a change, and shows any refusal in the form.
async function change(form, path, body) {
  const alert = form?.querySelector("[role=alert]") ?? byId("offline");
  try {
    const reply = await request(path, body);
    alert.textContent = "";
    refresh();
    return reply ?? true;
  } catch (error) {
    alert.hidden = false;
    alert.textContent = error.final ? error.message : "Not saved: no reply from the server.";
  }
}

async function showRun(id) {
  const { html } = await request(`api/runs/${id}`);
  byId("run").querySelector(".stack").innerHTML = html;
  byId("run").showModal();
  for (const log of byId("run").querySelectorAll("pre")) log.scrollTop = log.scrollHeight;
}

addEventListener("click", async (event) => {
  if (event.target === byId("run")) {
    const { left, right, top, bottom } = byId("run").getBoundingClientRect();
    const { clientX: x, clientY: y } = event;
    if (x < left || x > right || y < top || y > bottom) byId("run").close();
  }
  const data = event.target.closest("button, a")?.dataset ?? {};
  if (data.run) showRun(data.run);
  if (data.page) look({ page: data.page });
  if (data.show) look({ show: data.show, page: 0 });
  if (data.sort) {
    const sort = Number(data.sort);
    look({ sort, descending: sort === view.sort ? !view.descending : sort === 2, page: 0 });
  }
  if (event.detail > 1) return; // by now another row may lie under the pointer
  if (data.withdraw) change(byId("wish"), "api/withdraw", { statement: data.withdraw });
  if (data.revoke && (await change(byId("invite"), "api/revoke", { name: data.revoke }))) {
    byId("new-link").hidden = true;
  }
});

addEventListener("change", ({ target }) => {
  if (target.id === "show") look({ show: target.value, page: 0 });
  else if (target.dataset.view) look({ x: byId("axis-x").value, y: byId("axis-y").value });
});

addEventListener("drawn", ({ target }) => {
  target.removeAllListeners("plotly_click");
  target.on("plotly_click", ({ points: [point] }) => {
    if (point.customdata !== undefined) showRun(point.customdata);
  });
});

// A second invitation would end the first link, so a form is sent once at a time.
function onSubmit(form, send) {
  form?.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = true;
    await send(form);
    form.ariaBusy = false;
  });
}

onSubmit(byId("invite"), async (form) => {
  const name = form.elements.name.value;
  const reply = await change(form, "api/invite", { name });
  if (!reply) return;
  form.reset();
  const box = byId("new-link");
  box.hidden = false;
  box.querySelector("p").textContent = `Send this to ${name} alone. It cannot be shown again.`;
  box.querySelector("input").value = new URL(reply.path, reply.address ?? location.href);
  byId("copy").textContent = "Copy";
});

// Not a plain link: systems keep a download's address with the file, and it would hold the token.
byId("report").addEventListener("click", async ({ target }) => {
  target.disabled = true;
  const file = await change(null, "report");
  target.disabled = false;
  if (!file) return;
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: target.dataset.file }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
});

byId("copy").addEventListener("click", async () => {
  const input = byId("new-link").querySelector("input");
  input.select();
  if (navigator.clipboard) await navigator.clipboard.writeText(input.value);
  else document.execCommand("copy"); // the clipboard needs HTTPS or loopback
  byId("copy").textContent = "Copied";
});

byId("wish")?.elements.kind.addEventListener("change", ({ target }) => {
  for (const each of document.querySelectorAll("[data-kind]")) each.hidden = each.dataset.kind !== target.value;
});

onSubmit(byId("wish"), async (form) => {
  const wish = { ...Object.fromEntries(new FormData(form)), rows: Object.create(null) };
  for (const box of form.querySelectorAll(`[data-kind=${wish.kind}] [data-objective]`)) {
    (wish.rows[box.dataset.objective] ??= []).push(box.value);
  }
  if (await change(form, "api/prefer", wish)) form.querySelectorAll("input").forEach((box) => (box.value = ""));
});

const plotly = Object.assign(document.createElement("script"), { src: `plotly.js${location.search}` });
plotly.addEventListener("load", () => drawFigures(document));
document.head.append(plotly);

(async () => {
  for (;;) {
    await pause(byId("updating").style.visibility === "hidden" ? 2000 : 500);
    if (!document.hidden) await refresh();
  }
})();
