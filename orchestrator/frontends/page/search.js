// Search over what is in force: titles, gists, answers and assumptions. It reads them from the page itself.
(() => {
  const search = document.querySelector(".search");
  if (!search) return;
  const [field, count, results] = ["input", "output", "ul"].map((name) => search.querySelector(name));
  const fold = (text) => text.normalize("NFKC").toLowerCase();
  const linesOf = (parts) => [...parts].flatMap((part) => {
    const copy = part.cloneNode(true);
    for (const row of copy.querySelectorAll("tr")) row.textContent = [...row.cells].map((c) => c.textContent).join(" · ");
    for (const block of copy.querySelectorAll("p, li")) {
      for (const node of block.childNodes) if (node.nodeType === Node.TEXT_NODE) node.data = node.data.replaceAll("\n", " ");
      block.before("\n");
    }
    return copy.textContent.split("\n").map((line) => line.trim()).filter(Boolean);
  });
  const make = (name, ...children) => {
    const element = document.createElement(name);
    element.append(...children);
    return element;
  };

  const entries = [...document.querySelectorAll(".box")].map((box) => {
    const panel = document.getElementById(box.hash.slice(1));
    const lines = linesOf([...panel.querySelectorAll(".answer .prose"), ...box.querySelectorAll(".gist")]);
    return { box, title: box.querySelector(".title").textContent, lines };
  });
  for (const entry of document.querySelectorAll(".loose")) entries.push({ title: "", lines: linesOf([entry]) });
  for (const entry of entries) entry.text = fold([entry.title, ...entry.lines].join("\n"));

  function marked(line, words) {
    const pattern = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
    return line.split(new RegExp(`(${pattern})`, "i")).map((part, n) => (n % 2 ? make("mark", part) : part));
  }

  function result({ box, title, lines }, words) {
    const hits = (line) => words.filter((word) => fold(line).includes(word)).length;
    const best = lines.filter(hits).sort((a, b) => hits(b) - hits(a)).slice(0, 2);
    const item = make("li", ...(best.length ? best : lines.slice(-1)).map((line) => make("div", ...marked(line, words))));
    if (box) {
      const link = make("a", ...marked(title, words));
      link.href = box.hash;
      item.prepend(link, ...[...box.querySelectorAll(".badge, .mark")].flatMap((tag) => [" ", tag.cloneNode(true)]));
    }
    return item;
  }

  field.addEventListener("input", () => {
    const words = fold(field.value).split(/\s+/).filter(Boolean);
    const matches = (entry) => words.every((word) => entry.text.includes(word));
    const found = words.length ? entries.filter(matches) : [];
    for (const entry of entries) entry.box?.classList.toggle("faded", !matches(entry));
    results.replaceChildren(...found.map((entry) => result(entry, words)));
    count.textContent = words.length ? `${count.dataset.label} ${found.length}` : "";
  });
  field.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.isComposing) results.querySelector("a")?.click();
  });
  search.hidden = false;
})();
