// Nodes that would hide one another are drawn as one stack, with their number.

const NOWHERE = -32768; // A node that is all zeros has no direction, and so no place.
const REACH = 32767;
const CELL = REACH / 32; // About two dots wide.
const FILLED = 0.45; // The share of the canvas's side that REACH is.

// A stack's radius, as a share of the canvas's side. It grows with its number, up to a limit.
function radiusOf(count, total) {
  return Math.min(Math.min(0.25 / Math.sqrt(total), 1 / 70) * count ** 0.36, 1 / 22);
}

function grouped(nodes, keyOf) {
  const groups = new Map();
  for (const node of nodes) {
    const key = keyOf(node);
    groups.has(key) ? groups.get(key).push(node) : groups.set(key, [node]);
  }
  return [...groups.values()].sort((one, other) => other.length - one.length);
}

// A name for each node's stack: that of a crowd which it stands in, or else its exact place.
function stackNames(points) {
  const names = Array.from(new Int32Array(points.buffer));
  const gap = (a, b) => Math.hypot(points[2 * a] - points[2 * b], points[2 * a + 1] - points[2 * b + 1]);
  const crowd = Math.max(8, names.length / 100);
  let loose = [...names.keys()].filter((node) => points[2 * node] !== NOWHERE);
  for (const cell of grouped(loose, (node) => `${Math.round(points[2 * node] / CELL)} ${Math.round(points[2 * node + 1] / CELL)}`)) {
    if (cell.length < crowd) break;
    const within = (reach) => loose.filter((node) => gap(node, cell[0]) < Math.max(reach, 1.5 * CELL));
    const count = within(0).length;
    if (count < crowd) continue;
    const near = new Set(within((REACH / FILLED) * radiusOf(count, names.length))); // All that it covers.
    for (const node of near) names[node] = `near ${cell[0]}`;
    loose = loose.filter((node) => !near.has(node));
  }
  return names;
}

// The nodes that share a stack in both layers, the largest group first.
function stacks(scene, from, to) {
  const [a, b] = [from, to].map((k) => (scene.layers[k].stackNames ??= stackNames(scene.layers[k].points)));
  const known = (scene.stacks ??= {});
  return (known[[from, to]] ??= grouped(a.keys(), (node) => `${a[node]} ${b[node]}`));
}
