// The stage: one or two models' layers, and Play. Users' text only ever enters as textContent.

const SECONDS_A_LAYER = 0.9;
const LONGEST_PLAY = 9;
const VIEW = `
  <div class="cloud-box"><div class="heading"></div><canvas class="cloud" role="img"></canvas></div>
  <div class="cosines">
    <div class="heading pairs"></div>
    <div class="heat-box"><i class="across"></i><i class="down"></i><canvas class="heatmap" role="img"></canvas></div>
    <div class="scale">−1<i></i>1: alike</div>
    <svg class="curves" role="img" aria-label="Mean cosine by layer"></svg>
    <div class="keys"></div>
  </div>
  <div class="strip"></div>
  <div class="legend"></div>
  <div class="about"></div>`;

function element(parent, name, properties) {
  return parent.appendChild(Object.assign(document.createElement(name), properties));
}

function keyed(parent, name, { name: text, colour }) {
  const entry = element(parent, name, { title: text });
  element(entry, "i").style.background = colour;
  entry.append(text);
  return entry;
}

function unpacked(scene) {
  const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer;
  const layers = scene.layers.map((layer) => ({
    ...layer,
    points: new Int16Array(bytes(layer.points)),
    cosines: new Int8Array(bytes(layer.cosines)),
  }));
  return { ...scene, layers, edges: new Uint16Array(bytes(scene.edges)) };
}

// One model. `stage.moment` runs from 0, the input, to 1, the output.
class View {
  constructor(stage, parent) {
    this.stage = stage;
    this.box = element(parent, "div", { className: "view" });
    this.title = element(this.box, "div", { className: "title" });
    element(this.box, "div", { className: "parts", innerHTML: VIEW });
    this.part = (name) => this.box.querySelector(`.${name}`);
    const [cloud, heatmap] = [this.part("cloud"), this.part("heatmap")];
    cloud.onpointerdown = (event) => this.press(event);
    cloud.onpointermove = (event) => this.move(event);
    cloud.onpointerup = (event) => this.release(event);
    heatmap.onpointermove = (event) => this.tellCosine(event);
    cloud.onpointerleave = cloud.onpointercancel = heatmap.onpointerleave = () => this.leave();
  }

  show(scene) {
    const names = ({ layers, legend }) => JSON.stringify([layers.map((layer) => layer.name), legend]);
    const same = this.scene && names(this.scene) === names(scene);
    this.scene = scene;
    if (!same) this.furnish(); // Otherwise a button could be replaced in the middle of a click.
    this.title.textContent = scene.title;
    this.part("about").textContent = scene.caption;
    this.part("across").style.background = classBar(scene, "right");
    this.part("down").style.background = classBar(scene, "bottom");
    this.part("keys").replaceChildren("Mean:");
    for (const curve of scene.curves) keyed(this.part("keys"), "span", curve);
    scene.layers.forEach((layer, k) => {
      const button = this.part("strip").children[k];
      button.classList.toggle("collapsed", layer.collapsed);
      button.title = `${layer.name}: ${layer.facts}`;
    });
  }

  furnish() {
    const { layers, legend } = this.scene;
    this.only = this.hovered = undefined;
    this.part("strip").replaceChildren();
    layers.forEach((layer, k) => {
      const button = element(this.part("strip"), "button", { type: "button" });
      element(button, "canvas");
      element(button, "span", { textContent: layer.name });
      button.onclick = () => this.stage.choose(k / (layers.length - 1), layer.name);
    });
    this.part("legend").replaceChildren();
    legend.forEach((entry, group) => {
      keyed(this.part("legend"), "button", entry).onclick = () => {
        this.only = this.only === group ? undefined : group;
        this.draw();
      };
    });
  }

  // All that changes only with the scene or with the size.
  layOut() {
    this.moveMarker = drawCurves(this.part("curves"), this.scene);
    this.part("strip").querySelectorAll("canvas").forEach((small, k) => new Cloud(small, this.scene, k).dots());
    this.draw();
  }

  draw() {
    const { scene, stage } = this;
    const exact = stage.moment * (scene.layers.length - 1);
    const place = stage.gliding ? exact : Math.round(exact);
    const from = Math.floor(place);
    const share = (1 - Math.cos(Math.PI * (place - from))) / 2; // It lingers at each real layer.
    const [layer, next] = [scene.layers[from], scene.layers[share ? from + 1 : from]];
    Object.assign(this, { from, share, cloud: new Cloud(this.part("cloud"), scene, from, share) });
    this.cloud.dots(this.only);
    this.counts = this.cloud.counts();
    this.linked = this.hovered === undefined || !this.cloud.has(this.hovered) ? [] : this.cloud.edges(this.hovered);
    if (this.lasso) this.cloud.outline(this.lasso.path);
    const blanks = drawHeatmap(this.part("heatmap"), scene, from, share);
    this.part("pairs").textContent = blanks ? "Cosines (grey: all zeros)" : "Cosine of each pair";
    this.moveMarker(layer.number + share * (next.number - layer.number));

    const heading = this.part("heading");
    heading.replaceChildren();
    element(heading, "b", { textContent: share ? `${layer.name} → ${next.name}` : layer.name });
    heading.append(share ? " interpolated" : ` ${scene.method}, ${layer.facts}${layer.collapsed ? ", collapsed" : ""}`);
    this.part("cloud-box").classList.toggle("collapsed", (share < 0.5 ? layer : next).collapsed);
    this.part("cloud").ariaLabel = heading.textContent;
    this.part("heatmap").ariaLabel = `Pairwise cosines in ${layer.name}`;
    this.markLayer(Math.round(place));
  }

  // A narrow strip scrolls to the layer, but only when that changes: the user may scroll it too.
  markLayer(place) {
    const strip = this.part("strip");
    const marked = strip.children[place];
    if (marked.ariaPressed === "true") return;
    for (const button of strip.children) button.ariaPressed = button === marked;
    strip.scrollLeft = marked.offsetLeft - strip.offsetLeft - (strip.clientWidth - marked.offsetWidth) / 2;
  }

  press({ offsetX, offsetY, pointerId, target }) {
    target.setPointerCapture(pointerId);
    this.lasso = { path: new Path2D(`M${offsetX} ${offsetY}`), start: [offsetX, offsetY], reach: 0 };
  }

  move(event) {
    const { offsetX: x, offsetY: y } = event;
    const stack = this.lasso ? undefined : this.cloud.nearest(x, y);
    if (this.lasso) {
      this.lasso.path.lineTo(x, y);
      this.lasso.reach = Math.max(this.lasso.reach, Math.hypot(x - this.lasso.start[0], y - this.lasso.start[1]));
    }
    this.hovered = stack?.[0];
    this.draw();
    this.stage.tell(event, stack ? this.describe(stack) : []);
  }

  describe([node, ...others]) {
    const { ids, legend, groups, degrees } = this.scene;
    const lines = [ids[node], legend[groups[node]].name];
    if (degrees.length) {
      const some = this.linked.length < degrees[node] ? `, ${this.linked.length} drawn` : "";
      lines.push(`${degrees[node].toLocaleString("en")} neighbour${degrees[node] === 1 ? "" : "s"}${some}`);
    }
    return others.length ? [...lines, `and ${others.length.toLocaleString("en")} more here`] : lines;
  }

  release({ offsetX, offsetY }) {
    if (!this.lasso) return;
    const { path, reach } = this.lasso;
    const nodes = reach > 6 ? this.cloud.within(path) : (this.cloud.nearest(offsetX, offsetY)?.slice(0, 1) ?? []);
    this.leave();
    if (nodes.length) this.stage.onPick?.(nodes.map((node) => this.scene.rows[node]));
  }

  leave() {
    this.hovered = this.lasso = undefined;
    this.stage.tell(undefined, []);
    this.draw();
  }

  tellCosine(event) {
    const { ids } = this.scene.sampled;
    const cell = (offset) => Math.min(Math.max(Math.floor((offset / event.target.clientWidth) * ids.length), 0), ids.length - 1);
    const [row, column] = [cell(event.offsetY), cell(event.offsetX)];
    const cosine = cosineAt(this.scene, this.from, this.share, row * ids.length + column);
    const value = Number.isNaN(cosine) ? "no cosine: one is all zeros" : `cosine ${cosine.toFixed(2)}`;
    this.stage.tell(event, [`${ids[row]} and ${ids[column]}`, value]);
  }
}

class Stage {
  constructor(parent) {
    this.box = element(parent, "div", { className: "gcn-stage" });
    const bar = element(this.box, "div", { className: "bar" });
    this.button = element(bar, "button", { type: "button", className: "play", textContent: "▶ Play" });
    this.button.onclick = () => (this.playing ? this.rest() : this.play());
    element(bar, "span", { textContent: "From the input to the output. Frames between layers are interpolated." });
    this.row = element(this.box, "div", { className: "views" });
    this.tip = element(this.box, "div", { className: "tip", hidden: true });
    Object.assign(this, { views: [], moment: 0, frames: 0 });
    this.box.stage = this;
    new ResizeObserver(() => this.layOut()).observe(this.row);
  }

  // The last scene leads. Any before it stand to its left, and play along.
  show(scenes) {
    while (this.views.length > scenes.length) this.views.shift().box.remove();
    while (this.views.length < scenes.length) this.views.push(new View(this, this.row));
    this.box.classList.toggle("two", scenes.length > 1);
    scenes.forEach((scene, k) => this.views[k].show(unpacked(scene)));
    const { layers, opening } = scenes.at(-1);
    const chosen = layers.findIndex((layer) => layer.name === this.chosen);
    if (!this.playing) this.moment = (chosen < 0 ? opening : chosen) / (layers.length - 1);
    this.layOut();
  }

  layOut() {
    if (this.row.clientWidth) for (const view of this.views) view.layOut();
  }

  choose(moment, name) {
    Object.assign(this, { moment, chosen: name, playing: undefined, gliding: false });
    this.button.textContent = "▶ Play";
    for (const view of this.views) view.draw();
  }

  // Stop at the nearest real layer.
  rest() {
    const { layers } = this.views.at(-1).scene;
    const place = Math.round(this.moment * (layers.length - 1));
    this.choose(place / (layers.length - 1), this.moment < 1 ? layers[place].name : undefined);
  }

  play() {
    if (!this.views.length) return;
    const steps = Math.max(...this.views.map((view) => view.scene.layers.length - 1));
    const length = 1000 * Math.min(SECONDS_A_LAYER * steps, LONGEST_PLAY);
    const playing = (this.playing = {});
    this.gliding = !matchMedia("(prefers-reduced-motion: reduce)").matches;
    this.button.textContent = "■ Stop";
    const frame = (now) => {
      if (this.playing !== playing || !this.box.isConnected) return;
      this.moment = Math.min((now - (playing.start ??= now)) / length, 1);
      this.frames += 1;
      for (const view of this.views) view.draw();
      this.moment < 1 ? requestAnimationFrame(frame) : this.rest();
    };
    requestAnimationFrame(frame);
  }

  tell(event, lines) {
    this.tip.hidden = !lines.length;
    if (!lines.length) return;
    this.tip.textContent = lines.join("\n");
    const { left, top, width } = this.box.getBoundingClientRect();
    this.tip.style.left = `${Math.max(Math.min(event.clientX - left + 14, width - this.tip.offsetWidth), 0)}px`;
    this.tip.style.top = `${event.clientY - top + 14}px`;
  }
}
