// What is typed and not yet sent. The run keeps it, by name: a tab posts only its own edits, and hears everyone's.
const desk = document.querySelector(".desk");
const typing = (() => {
  const trouble = desk.querySelector(".trouble");
  let heard = JSON.parse(desk.dataset.typing);
  let shown = { ...heard.typing };
  let unposted = {};
  let [pending, revision, ended] = [0, heard.revision, false]; // `revision` is the run's, after this tab's last post
  let posting = Promise.resolve();

  // What was heard is used only once it has all of this tab's edits in it.
  function catchUp() {
    if (pending || heard.revision < revision || Object.keys(unposted).length) return;
    shown = { ...heard.typing };
    dispatchEvent(new Event("typing-changed"));
  }

  // One after another, so that an earlier request can never undo a later. The status is 0 if the run has gone.
  function post(body) {
    pending += 1;
    return (posting = posting.then(async () => {
      const json = JSON.stringify(body());
      const reply = await fetch("typed", { method: "POST", body: json, keepalive: json.length < 15000 }).catch(() => null);
      const status = !reply || reply.status === 403 ? 0 : reply.status;
      if (status === 204) revision = Number(reply.headers.get("Revision"));
      pending -= 1;
      setTimeout(catchUp);
      return status;
    }));
  }

  let queued = false;
  async function flush() {
    if (queued || !Object.keys(unposted).length) return;
    let edits;
    queued = true;
    const status = await post(() => (([edits, unposted, queued] = [unposted, {}, false]), { typing: edits }));
    if (status === 204) return;
    unposted = { ...edits, ...unposted };
    complain(status);
  }

  function complain(status) {
    const lost = Object.keys(unposted).length ? "unkept" : "ended";
    trouble.textContent = status === 204 ? "" : trouble.dataset[{ 0: lost, 409: "stale" }[status] ?? "refused"];
    if (ended !== (status === 0)) {
      document.body.classList.toggle("ended", (ended = !ended));
      dispatchEvent(new Event("typing-changed"));
    }
    return status === 204;
  }

  return {
    get all() { return shown; },
    get ended() { return ended; },
    get posted() { return posting; },
    // null takes it away.
    keep(name, value) {
      unposted[name] = value;
      if (value) shown[name] = value;
      else delete shown[name];
      flush();
    },
    send: async (request) => complain(await post(() => request)),
    hear: (kept) => ((heard = kept), catchUp()),
    connected: (is) => (complain(is ? 204 : 0), is && flush()),
  };
})();
