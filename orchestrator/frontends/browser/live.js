// Keeps the page in step with the run, and answers its cards.
(() => {
  const SETTLING = 350; // milliseconds in which a click or a key is taken to be meant for the card before
  const [field, form, earlier] = ["#answer", ".reply", ".earlier"].map((name) => desk.querySelector(name));
  const card = () => desk.querySelector("[data-card]");
  const cardId = () => card()?.dataset.card ?? "";
  const editor = () => desk.querySelector(".edit");
  let ready = null; // the id of the card that can be answered
  let isFirst = true;

  async function answer(text, edits = {}) {
    const id = ready;
    if (!id || id !== cardId() || typing.ended) return false;
    enable(null);
    const taken = await typing.send({ card: id, text, typing: edits });
    // The same card may be put again so soon that it is never seen to go.
    setTimeout(() => id === cardId() && enable(id), taken ? SETTLING : 0);
    return taken;
  }

  function enable(id) {
    ready = id;
    for (const button of desk.querySelectorAll("button.option, .reply .go, .save, .drop")) button.ariaDisabled = String(!id || typing.ended);
  }

  function showTyping() {
    const { answer: draft, edit } = typing.all;
    const fill = (area, text) => area.value !== text && (area.value = text);
    fill(field, draft?.text ?? "");
    if (editor() && edit?.of === editor().defaultValue) fill(editor(), edit.text);
    earlier.hidden = !field.value.trim() || !card() || draft.card === cardId();
    for (const area of document.querySelectorAll("textarea")) area.readOnly = typing.ended;
    enable(ready);
  }

  // A draft belongs to the card at which it was begun.
  function keepDraft(isNew) {
    const begunAt = isNew ? cardId() : (typing.all.answer?.card ?? cardId());
    typing.keep("answer", field.value ? { text: field.value, card: begunAt } : null);
    showTyping();
  }

  // Beside the plan, the desk scrolls by itself. Above it, the page is moved only for someone who is at the desk.
  function reveal(part) {
    const feed = desk.querySelector("#part-feed");
    if (getComputedStyle(desk).position === "sticky") {
      desk.scrollTop = Math.max(feed.offsetTop - 12, part.offsetTop - desk.clientHeight / 2);
    } else if (!isFirst && desk.getBoundingClientRect().bottom > 0) {
      const [from, top] = [feed, part].map((element) => element.getBoundingClientRect().top);
      (top - from < innerHeight / 3 ? feed : part).scrollIntoView();
    }
  }

  function cardChanged() {
    const id = cardId();
    enable(null);
    form.hidden = Boolean(editor());
    showTyping();
    if (!id) return;
    setTimeout(() => id === cardId() && enable(id), isFirst ? 0 : SETTLING);
    reveal(card());
    isFirst = false;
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
  source.onerror = () => typing.connected(false);
  source.onopen = () => typing.connected(true);
  source.onmessage = ({ data }) => {
    const { parts, kept, lang, ended } = JSON.parse(data);
    if (lang.replace("_", "-") !== document.documentElement.lang) return typing.posted.then(() => location.reload());
    const preview = () => desk.querySelector(".preview");
    const previewed = preview();
    const changed = Object.keys(parts).filter((name) => replace(name, ...parts[name]));
    if (kept) typing.hear(kept);
    if (changed.includes("card")) cardChanged();
    if (preview() && !previewed && !field.value) reveal(preview());
    if (changed.some((name) => !desk.querySelector(`#part-${name}`))) dispatchEvent(new Event("parts-changed"));
    document.title = document.querySelector("h1")?.textContent ?? document.title;
    if (ended) (source.close(), typing.connected(false));
  };

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const text = field.value;
    if (!text.trim() || !(await answer(text, { answer: null })) || !field.value.startsWith(text)) return;
    field.value = field.value.slice(text.length);
    keepDraft(true);
  });
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || ((event.ctrlKey || event.metaKey) && !field.value)) return;
    event.preventDefault();
    form.requestSubmit();
  });
  let replacesAll = false;
  field.addEventListener("beforeinput", () => (replacesAll = field.selectionEnd - field.selectionStart === field.value.length));
  desk.addEventListener("input", ({ target }) => {
    if (target === field) keepDraft(replacesAll);
    else typing.keep("edit", { of: target.defaultValue, text: target.value });
  });
  // Typing at the question is typing the answer, as in the terminal: a number and Enter choose an option.
  desk.addEventListener("keydown", (event) => {
    if (!event.target.matches(".card > h2, .option") || !/^\S$/u.test(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    const option = field.value && [...card().querySelectorAll(".option")].find(({ value }) => value === event.key);
    (option || field).focus();
  });
  desk.addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (button?.matches(".option")) answer(button.value);
    if (button?.matches(".save, .drop")) answer(button.matches(".save") ? editor().value : "", { edit: null });
    if (button?.matches(".command") && !typing.ended) {
      field.value = `${button.textContent} ${field.value}`;
      keepDraft(true);
      field.focus();
    }
  });
  addEventListener("typing-changed", showTyping);
  cardChanged();
})();
