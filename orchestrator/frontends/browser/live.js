// Keeps the page in step with the run, sends answers, and has the run keep whatever is typed and not yet sent.
const desk = document.querySelector(".desk");
const typing = { answer: "", remarks: [], remark: null, edit: null, ...JSON.parse(desk.dataset.typing) };

// Requests go one after another, so that an earlier one can never undo a later.
let posting = Promise.resolve();
function post(more = {}, left = {}) {
  const send = () => {
    const body = JSON.stringify({ typing: { ...typing, ...left }, ...more });
    return fetch("typed", { method: "POST", body, keepalive: body.length < 15000 });
  };
  const sent = posting.then(send).then((reply) => reply.status, () => 0);
  posting = sent.then((status) => status === 204 && Object.assign(typing, left));
  return posting.then(() => sent);
}

let unsaved = false;
function keep() {
  if (unsaved) return;
  unsaved = true;
  posting.then(() => ((unsaved = false), post()));
}

function complain(status) {
  const trouble = desk.querySelector(".trouble");
  trouble.textContent = status === 204 ? "" : trouble.dataset[{ 0: "ended", 403: "ended", 409: "stale" }[status] ?? "refused"];
  return status === 204;
}

(() => {
  const SETTLING = 350; // milliseconds in which a click or a key is taken to be meant for the card before
  const [field, form, earlier] = ["#answer", ".reply", ".earlier"].map((name) => desk.querySelector(name));
  const card = () => desk.querySelector("[data-card]");
  const editor = () => desk.querySelector(".edit");
  let ready = null; // the id of the card that can be answered
  let lastCard = null;

  async function answer(text, left = {}) {
    const id = ready;
    if (!id || id !== card()?.dataset.card) return false;
    enable(null);
    const taken = complain(await post({ card: id, text }, left));
    if (!taken && id === card()?.dataset.card) enable(id);
    return taken;
  }

  function enable(id) {
    ready = id;
    for (const button of desk.querySelectorAll(".option, .reply .go, .save, .drop")) button.ariaDisabled = String(!id);
  }

  function cardChanged() {
    const id = card()?.dataset.card;
    enable(null);
    form.hidden = Boolean(editor());
    if (!id) return;
    setTimeout(() => id === card()?.dataset.card && enable(id), lastCard ? SETTLING : 0);
    earlier.hidden = !field.value.trim() || !lastCard || id === lastCard;
    lastCard = id;
    if (editor() && typing.edit?.of === editor().defaultValue) editor().value = typing.edit.text;
    if (desk.scrollHeight > desk.clientHeight) desk.scrollTop = desk.querySelector("#part-feed").offsetTop - 12;
    if (document.activeElement === document.body) (editor() ?? card().querySelector("h2")).focus({ preventScroll: true });
  }

  function replace(name, version, html) {
    const slot = document.getElementById(`part-${name}`);
    if (!slot || slot.dataset.version === version) return false;
    const opened = [...slot.querySelectorAll("details")].map((details) => details.open);
    slot.innerHTML = html;
    slot.dataset.version = version;
    if (name !== "card") slot.querySelectorAll("details").forEach((details, at) => (details.open = Boolean(opened[at])));
    return true;
  }

  const source = new EventSource("parts");
  source.onerror = () => complain(0);
  source.onopen = () => complain(204);
  source.onmessage = ({ data }) => {
    const { parts, lang, ended } = JSON.parse(data);
    if (lang.replace("_", "-") !== document.documentElement.lang) return posting.then(() => location.reload());
    const changed = Object.keys(parts).filter((name) => replace(name, ...parts[name]));
    if (changed.includes("card")) cardChanged();
    if (changed.some((name) => !desk.querySelector(`#part-${name}`))) dispatchEvent(new Event("parts-changed"));
    document.title = document.querySelector("h1")?.textContent ?? document.title;
    if (ended) {
      source.close();
      complain(0);
      document.body.classList.add("ended");
    }
  };

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const text = field.value;
    if (!text.trim() || !(await answer(text, { answer: "" }))) return;
    field.value = typing.answer = field.value.startsWith(text) ? field.value.slice(text.length) : field.value;
    earlier.hidden = true;
    keep();
  });
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  desk.addEventListener("input", ({ target }) => {
    if (target === field) typing.answer = field.value;
    else typing.edit = { of: target.defaultValue, text: target.value };
    keep();
  });
  desk.addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (button?.matches(".option")) answer(button.value);
    if (button?.matches(".save, .drop")) answer(button.matches(".save") ? editor().value : "", { edit: null });
    if (button?.matches(".command")) {
      field.value = typing.answer = `${button.textContent} ${field.value}`;
      field.focus();
    }
  });
  field.value = typing.answer;
  cardChanged();
})();
