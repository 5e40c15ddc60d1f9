// A new question never appears sooner than this after a press, so a double tap cannot answer it.
const LEAST_GAP = 300;
const SAID = { a: "Saved: A.", b: "Saved: B.", tie: "Saved: about equal.", skip: "Skipped." };
const KEYS = {
  a: "a", arrowleft: "a", b: "b", arrowright: "b", e: "tie", t: "tie", "=": "tie", s: "skip", u: "undo",
};
let state = { ticket: null, latest: null };
let busy = false;
let unsaved = false;

function tell(words, trouble = false) {
  byId("status").textContent = words;
  byId("status").classList.toggle("trouble", trouble);
}

function allowed(action) {
  return !busy && (action === "undo" ? state.latest : state.ticket) !== null;
}

function setBusy(now) {
  busy = now;
  byId("question").setAttribute("aria-busy", busy);
  for (const button of document.querySelectorAll("[data-action]")) {
    button.setAttribute("aria-disabled", !allowed(button.dataset.action)); // it keeps the focus
  }
}

// The server counts a repeated request once, so trying again is safe.
async function persist(path, body) {
  for (;;) {
    try {
      return await request(path, body);
    } catch (error) {
      if (error.final) throw error;
      tell(`${body ? "Not saved yet" : "No reply from the server"}. Trying again; keep this page open.`, true);
      await pause(2000);
    }
  }
}

async function showLesson() {
  const asked = state.latest;
  const { lesson } = await request("api/lesson").catch(() => ({}));
  if (lesson && asked === state.latest) byId("lesson").innerHTML = lesson;
}

async function advance(news, gap) {
  const before = state;
  [state] = await Promise.all([persist("api/question"), pause(gap)]);
  if (state.question !== before.question) byId("question").innerHTML = state.question;
  byId("progress").innerHTML = state.progress;
  tell(news);
  if (gap) {
    byId("heading").focus({ preventScroll: true }); // a screen reader starts again from the top
    if (byId("heading").getBoundingClientRect().top < 0) scrollTo(0, 0);
  }
  if (state.latest !== before.latest) showLesson();
}

async function submit(action) {
  unsaved = true;
  try {
    if (action === "undo") {
      const { undone } = await persist("api/undo", { answer: state.latest });
      return undone ? "Your last answer is undone." : "That was no longer your last answer.";
    }
    const reply = await persist("api/answer", { ticket: state.ticket, choice: action });
    return reply.new ? SAID[action] : "An answer to that question was already saved.";
  } catch (error) {
    if (!error.final || error.lockedOut) throw error;
    return `Not saved. ${error.message}`;
  } finally {
    unsaved = false;
  }
}

async function act(action) {
  if (action ? !allowed(action) : busy) return;
  setBusy(true);
  try {
    const news = action ? await submit(action) : "";
    if (action) tell(`${news} Choosing the next question…`);
    await advance(news, action ? LEAST_GAP : 0);
  } catch (error) {
    state = { ticket: null, latest: null };
    if (error.lockedOut) return location.reload();
    tell(error.message, true);
  }
  setBusy(false);
}

addEventListener("click", (event) => {
  const button = event.target.closest("[data-action]");
  if (button && event.detail < 2) act(button.dataset.action);
});
addEventListener("keydown", (event) => {
  if (event.repeat && event.target.closest("[data-action]")) event.preventDefault();
  const action = KEYS[event.key.toLowerCase()];
  const plain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
  if (action && plain && byId("keys").checked) act(action);
});
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
setInterval(() => state.ticket === null && !document.hidden && act(), 4000);
act();
