// Links and :target open the panels. This adds only highlighting, Escape, and the return of focus.
(() => {
  const openBox = () => document.getElementById(document.querySelector(".panel:target")?.id.replace("t", "b"));
  let opener = null;
  let lastOpen = null;

  function highlight(box) {
    for (const lit of document.querySelectorAll(".lit")) lit.classList.remove("lit");
    if (!box) return;
    const number = box.id.slice(1);
    for (const line of document.querySelectorAll(`[data-from="${number}"], [data-to="${number}"]`)) {
      line.classList.add("lit");
      line.parentNode.append(line); // SVG paints in document order, and lines share their gutters
    }
  }

  function follow() {
    const box = openBox();
    lastOpen?.removeAttribute("aria-current");
    box?.setAttribute("aria-current", "true");
    if (box && !opener?.closest(".list")) box.scrollIntoView({ block: "nearest" });
    if (!box && lastOpen) (opener?.closest(".list") ? opener : lastOpen).focus({ preventScroll: true });
    lastOpen = box;
    highlight(box);
  }

  for (const type of ["mouseover", "focusin"]) {
    addEventListener(type, (event) => highlight(event.target.closest?.(".box") ?? openBox()));
  }
  addEventListener("click", (event) => {
    if (!event.target.closest(".panel")) opener = event.target.closest("a");
  });
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && openBox()) location.hash = "closed";
  });
  addEventListener("hashchange", follow);
  addEventListener("load", follow);
})();
