// A chart that is redrawn in place. st.plotly_chart remounts on every change, which blanks a live
// chart and loses its zoom.

const PLOTLY = "component/gcn_core.dashboard.runtime.charts.plotly/plotly.min.js";

// Once for all charts. If the connection fails, the next drawing asks again.
function loadPlotly() {
  window.plotlyLoaded ??= new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src: PLOTLY, onload, onerror }));
  });
  window.plotlyLoaded.catch(() => delete window.plotlyLoaded);
  return window.plotlyLoaded;
}

async function draw(plot) {
  plot.drawing = true;
  try {
    await loadPlotly();
    // Figures that arrive during a slow draw are skipped: only the newest matters.
    // A chart in a closed tab has no width, and waits until it is shown.
    while (plot.clientWidth && plot.drawn !== plot.wanted) {
      plot.drawn = plot.wanted;
      const { data, layout, config } = JSON.parse(plot.drawn.json);
      layout.font.color = plot.drawn.colour;
      // Plotly would take a translucent cell for one on white.
      for (const trace of data) if (trace.type === "heatmap") trace.textfont = { color: plot.drawn.colour };
      plot.style.minHeight = `${layout.height}px`;
      await window.Plotly.react(plot, data, layout, config);
      plot.removeAllListeners("plotly_click");
      plot.on("plotly_click", (found) => pick(plot, found));
    }
  } finally {
    plot.drawing = false;
  }
}

function pick(plot, found) {
  // Panels repeat one list of nodes.
  const node = ({ customdata, data: { meta }, pointNumber }) =>
    customdata ?? meta?.nodes?.[pointNumber % meta.nodes.length];
  const nodes = new Set((found?.points ?? []).map(node).filter((one) => one !== undefined));
  if (nodes.size) plot.pick([...nodes]);
}

function mount(parent) {
  const plot = parent.appendChild(document.createElement("div"));
  plot.className = "live-chart";
  const observer = new ResizeObserver(() => {
    if (!plot.isConnected) {
      observer.disconnect();
      window.Plotly?.purge(plot); // Browsers allow few WebGL contexts.
    } else if (plot.drawn !== plot.wanted) {
      if (!plot.drawing) draw(plot);
    } else if (plot._fullLayout && plot.clientWidth && plot.clientWidth !== plot._fullLayout.width) {
      window.Plotly.relayout(plot, { width: plot.clientWidth });
    }
  });
  observer.observe(plot);
  offerFiles(parent, plot);
  return plot;
}

export default function ({ data, parentElement, setTriggerValue }) {
  const plot = parentElement.querySelector(".live-chart") ?? mount(parentElement);
  plot.fileName = parentElement.closest("[class*=st-key-]").className.match(/st-key-(\S+)/)[1];
  plot.pick = (nodes) => setTriggerValue("pick", nodes);
  // While a new run has nothing to show yet, the old figure stays, dimmed.
  plot.style.opacity = data ? 1 : 0.3;
  if (!data) return;
  const json = new TextDecoder().decode(data);
  const colour = getComputedStyle(parentElement).getPropertyValue("--st-text-color").trim();
  if (json === plot.wanted?.json && colour === plot.wanted.colour) return;
  plot.wanted = { json, colour };
  if (!plot.drawing) draw(plot);
}
