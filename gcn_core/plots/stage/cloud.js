// One layer's nodes on a canvas, or a moment between two layers.

const MOST_COUNTS = 24;

// The places of all nodes at `share` of the way from layer `from` to the next, from −1 to 1.
function places(scene, from, share) {
  const a = scene.layers[from].points;
  const b = share ? scene.layers[from + 1].points : a;
  return Float32Array.from(a, (value, k) => {
    if (value !== NOWHERE && b[k] !== NOWHERE) return (value + share * (b[k] - value)) / REACH;
    const nearer = share < 0.5 ? value : b[k];
    return nearer === NOWHERE ? NaN : nearer / REACH;
  });
}

class Cloud {
  constructor(canvas, scene, from, share = 0) {
    const side = canvas.clientWidth;
    const pixels = Math.round(side * devicePixelRatio);
    if (canvas.width !== pixels) canvas.width = canvas.height = pixels;
    this.pen = canvas.getContext("2d");
    this.pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.pen.clearRect(0, 0, side, side);
    this.ink = getComputedStyle(canvas).color;
    this.dot = Math.max(side * radiusOf(1, scene.ids.length), 0.6);
    this.at = places(scene, from, share).map((v, k) => side * (0.5 + (k % 2 ? -FILLED : FILLED) * v));
    this.stacks = stacks(scene, from, share ? from + 1 : from).filter(([node]) => this.has(node));
    Object.assign(this, { scene, side });
  }

  has(node) {
    return !Number.isNaN(this.at[2 * node]);
  }

  point(node) {
    return [this.at[2 * node], this.at[2 * node + 1]];
  }

  radius(count) {
    return Math.max(this.side * radiusOf(count, this.scene.ids.length), this.dot);
  }

  disc(node, radius, start = 0, end = 1) {
    const [x, y] = this.point(node);
    this.pen.moveTo(end - start < 1 ? x : x + radius, y);
    this.pen.arc(x, y, radius, 2 * Math.PI * start, 2 * Math.PI * end);
  }

  // Each stack is a pie of its classes. `only` is a class to bring out.
  dots(only) {
    const { pen, scene } = this;
    const slices = scene.legend.map(() => []);
    for (const stack of this.stacks) {
      const counts = new Map();
      for (const node of stack) counts.set(scene.groups[node], (counts.get(scene.groups[node]) ?? 0) + 1);
      let start = 0;
      for (const [group, count] of counts) {
        slices[group].push([stack[0], this.radius(stack.length), start, (start += count / stack.length)]);
      }
    }
    slices.forEach((own, group) => {
      const faint = only === undefined ? scene.picked.length : only !== group;
      pen.globalAlpha = faint ? 0.15 : 0.85;
      pen.fillStyle = scene.legend[group].colour;
      pen.beginPath();
      for (const slice of own) this.disc(...slice);
      pen.fill();
    });
    pen.globalAlpha = 1;
    for (const node of scene.neighbours) this.mark(node, 1.6, false);
    for (const node of scene.picked) this.mark(node, 2.4, true);
  }

  mark(node, size, ringed) {
    const { pen, scene } = this;
    if (!this.has(node)) return;
    pen.fillStyle = scene.legend[scene.groups[node]].colour;
    pen.strokeStyle = this.ink;
    pen.beginPath();
    this.disc(node, this.dot * size);
    pen.fill();
    if (ringed) pen.stroke();
  }

  covers(stack, x, y) {
    const [a, b] = this.point(stack[0]);
    return Math.hypot(a - x, b - y) < this.radius(stack.length) + 5;
  }

  // The numbers of the largest stacks, wherever there is room for them.
  counts() {
    const { pen } = this;
    const taken = [];
    Object.assign(pen, { font: "11px system-ui, sans-serif", textAlign: "center", fillStyle: this.ink });
    const large = this.stacks.filter((stack) => stack.length > Math.max(1, this.scene.ids.length / 500));
    for (const stack of large.slice(0, MOST_COUNTS)) {
      const [x, centre] = this.point(stack[0]);
      const y = centre + (centre < 40 ? 1 : -1) * (this.radius(stack.length) + 7) + 4;
      if (taken.some((other) => Math.abs(other.x - x) < 30 && Math.abs(other.y - y) < 12)) continue;
      if (large.some((other) => other !== stack && this.covers(other, x, y - 4))) continue;
      taken.push({ x, y, count: stack.length });
      pen.fillText(stack.length.toLocaleString("en"), x, y);
    }
    return taken;
  }

  // Draws the node's edges, and returns those whom they lead to.
  edges(node) {
    const { pen, scene } = this;
    const near = [];
    scene.edges.forEach((end, k) => end === node && near.push(scene.edges[k ^ 1]));
    const drawn = near.filter((other) => this.has(other));
    Object.assign(pen, { strokeStyle: this.ink, globalAlpha: 0.6 });
    pen.beginPath();
    for (const other of drawn) {
      pen.moveTo(...this.point(node));
      pen.lineTo(...this.point(other));
    }
    pen.stroke();
    pen.globalAlpha = 1;
    for (const other of drawn) this.mark(other, 1.6, true);
    this.mark(node, 2.4, true);
    return drawn;
  }

  outline(path) {
    this.pen.strokeStyle = this.ink;
    this.pen.stroke(path);
  }

  // The stack under the pointer, if there is one.
  nearest(x, y) {
    let [found, least] = [undefined, 8];
    for (const stack of this.stacks) {
      const [a, b] = this.point(stack[0]);
      const gap = Math.hypot(a - x, b - y) - this.radius(stack.length);
      if (gap < least) [found, least] = [stack, gap];
    }
    return found;
  }

  within(path) {
    const inside = ([node]) => this.pen.isPointInPath(path, ...this.point(node).map((v) => v * devicePixelRatio));
    return this.stacks.filter(inside).flat();
  }
}
