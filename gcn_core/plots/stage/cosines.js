// The cosines beside the cloud: pair by pair for one layer, and as means over all layers.

const NO_COSINE = -128;
const [ALIKE, OPPOSED, BLANK] = [[0, 114, 178], [213, 94, 0], [140, 140, 140]];

function cosineAt(scene, from, share, cell) {
  const a = scene.layers[from].cosines[cell];
  const b = share ? scene.layers[from + 1].cosines[cell] : a;
  return a === NO_COSINE || b === NO_COSINE ? NaN : (a + share * (b - a)) / 127;
}

// A cell is as opaque as its cosine is far from 0, so the page's own ground is 0 in any theme.
// Returns whether some nodes have no cosine.
function drawHeatmap(canvas, scene, from, share) {
  const count = scene.sampled.ids.length;
  canvas.width = canvas.height = count;
  const image = new ImageData(count, count);
  for (let cell = 0; cell < count * count; cell++) {
    const cosine = cosineAt(scene, from, share, cell);
    image.data.set(cosine >= 0 ? ALIKE : cosine < 0 ? OPPOSED : BLANK, 4 * cell);
    image.data[4 * cell + 3] = Number.isNaN(cosine) ? 160 : 255 * Math.abs(cosine);
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
  return [from, share ? from + 1 : from].some((k) => scene.layers[k].cosines.includes(NO_COSINE));
}

// The colours of the heatmap's rows, as a CSS gradient with hard steps.
function classBar(scene, direction) {
  const { groups } = scene.sampled;
  const stop = (group, k) =>
    `${scene.legend[group].colour} ${(100 * k) / groups.length}% ${(100 * (k + 1)) / groups.length}%`;
  return `linear-gradient(to ${direction}, ${groups.map(stop)})`;
}

function shape(parent, name, attributes, text = "") {
  const made = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", name));
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  return Object.assign(made, { textContent: text });
}

// Returns the function that moves the chart's marker to a layer, or between two.
function drawCurves(svg, scene) {
  svg.replaceChildren();
  const { width, height } = svg.getBoundingClientRect();
  const lowest = Math.min(0, ...scene.curves.flatMap((curve) => curve.values.map((value) => value ?? 0)));
  const x = (layer) => 24 + ((width - 30) * layer) / scene.lastLayer;
  const y = (cosine) => 6 + ((height - 24) * (1 - cosine)) / (1 - lowest);
  const level = (cosine) => ({ x1: x(0), x2: x(scene.lastLayer), y1: y(cosine), y2: y(cosine) });
  for (const tick of [0, 0.5, 1]) {
    shape(svg, "line", { ...level(tick), class: "grid" });
    shape(svg, "text", { x: 19, y: y(tick) + 4, "text-anchor": "end" }, tick);
  }
  shape(svg, "line", { ...level(scene.collapsedFrom), class: "limit" });
  shape(svg, "text", { x: x(0), y: height - 3 }, "input");
  shape(svg, "text", { x: x(scene.lastLayer), y: height - 3, "text-anchor": "end" }, "output");
  for (const { values, colour } of scene.curves) {
    const points = values.flatMap((value, layer) => (value === null ? [] : [x(layer), y(value)]));
    shape(svg, "polyline", { points, stroke: colour });
  }
  const marker = shape(svg, "line", { y1: 2, y2: height - 16, class: "marker" });
  return (layer) => marker.setAttribute("transform", `translate(${x(layer)})`);
}
