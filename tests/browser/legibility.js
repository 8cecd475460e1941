// Every text on the page that another text overprints, or that is cut off. Text that can be
// scrolled to is not cut off, and only what shows of it can overprint.
() => {
  const faults = [], seen = [], range = document.createRange();
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const UNSEEN = "canvas, script, style, .katex, [data-testid=stIconMaterial]";
  while (walker.nextNode()) {
    const node = walker.currentNode, parent = node.parentElement, text = node.data.trim();
    if (!text || parent.closest(UNSEEN) || parent.closest("#js-plotly-tester, [aria-hidden=true], [inert]")) continue;
    if (!parent.checkVisibility({ opacityProperty: true, visibilityProperty: true })) continue;
    if (parent.closest("[data-testid=stSidebar]")?.getBoundingClientRect().right < 50) continue; // It is closed.
    range.selectNodeContents(node);
    for (const whole of range.getClientRects()) {
      // A line's box is taller than its letters.
      const slack = whole.height / 5;
      const box = { left: whole.left, right: whole.right, top: whole.top + slack, bottom: whole.bottom - slack };
      let cut = false;
      for (let outer = parent; outer; outer = outer.parentElement) {
        const look = getComputedStyle(outer), edge = outer.getBoundingClientRect();
        if (edge.width <= 1 && look.overflowX === "hidden") { box.right = box.left; cut = false; break; }  // For screen readers.
        if (look.display === "inline" || look.display === "contents") continue;
        for (const [flow, low, high] of [[look.overflowX, "left", "right"], [look.overflowY, "top", "bottom"]]) {
          if (flow === "visible" || box[high] <= box[low]) continue;
          const scrolls = /auto|scroll/.test(flow) && !(low === "left" && outer.matches("[data-testid=stMain]"));
          cut ||= !scrolls && (box[low] < edge[low] - 1.5 || box[high] > edge[high] + 1.5);
          [box[low], box[high]] = [Math.max(box[low], edge[low]), Math.min(box[high], edge[high])];
        }
        if (box.right <= box.left || box.bottom <= box.top) break;
      }
      if (cut) faults.push(`cut off: ${text}`);
      // Slanted labels have boxes that overlap where their letters do not.
      const slanted = /rotate\((?!-?(0|90)\b)/.test(parent.closest("text")?.getAttribute("transform") ?? "");
      if (!slanted) seen.push({ ...box, text, layer: parent.closest("[data-testid=stMain], [data-testid=stSidebar], header") });
    }
  }
  const shared = (a, b, low, high) => Math.min(a[high], b[high]) - Math.max(a[low], b[low]);
  seen.forEach((a, k) => {
    for (const b of seen.slice(0, k)) {
      if (a.layer === b.layer && shared(a, b, "left", "right") > 1.5 && shared(a, b, "top", "bottom") > 1.5) {
        faults.push(`overprinted: ${b.text} / ${a.text}`);
      }
    }
  });
  return [...new Set(faults)];
}
