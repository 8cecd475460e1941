// One entry in the browser's history for each thing that the user does. Streamlit makes one for a
// new page, without the query, and a second when the server writes the query.
if (!history.pushState.once) {
  const push = history.pushState.bind(history);
  let [acted, wentBack] = [true, false];
  for (const kind of ["pointerup", "keydown", "change"]) {
    addEventListener(kind, () => ([acted, wentBack] = [true, false]), true);
  }
  addEventListener("popstate", () => (wentBack = true));
  history.pushState = (state, title, address) => {
    const url = new URL(address, location.href);
    if (url.pathname !== location.pathname) {
      if (wentBack) return; // A late answer for the page that was left. The right one follows.
      url.search ||= location.search;
      acted = false;
      push(state, title, url);
    } else if (acted) {
      push(state, title, url);
    } else {
      history.replaceState(state, title, url);
    }
  };
  history.pushState.once = true;
}
