// The network, with the circuits of one slot or the load of each link. Neighbours are 1 apart.

const CIRCUIT_COLOURS = ["#2f7de1", "#e8833a", "#1fa588", "#d94f8a", "#9668e0", "#b39b12", "#22a6d1", "#df5147"];

// Dimensions go across and down in turn. Those after the second repeat the plane.
function gridLayout(sides, nodes) {
  const extent = [1, 1];
  const strides = sides.map((side, dimension) => {
    const axis = dimension % 2;
    const stride = extent[axis] + (dimension > 1 ? 0.8 : 0);
    extent[axis] += stride * (side - 1);
    return stride;
  });
  const coordinates = (node) => sides.map((side) => [node % side, (node = Math.floor(node / side))][0]);
  const along = (node, axis) => coordinates(node).reduce((sum, c, d) => sum + (d % 2 === axis ? c * strides[d] : 0), 0);
  const points = Array.from({ length: nodes }, (_, node) => [0, 1].map((axis) => along(node, axis) - (extent[axis] - 1) / 2));
  const shape = (from, to) => {
    const [a, b] = [coordinates(from), coordinates(to)];
    const dimension = a.findIndex((c, d) => c !== b[d]);
    return dimension > 1 ? "arc" : Math.abs(a[dimension] - b[dimension]) > 1 ? "wrap" : "line";
  };
  return { points, shape, size: Math.max(...extent) + 0.5, weight: 1 };
}

function ringLayout(nodes) {
  const radius = Math.max(1.5, nodes / 10);
  const point = (angle) => [radius * Math.sin(angle), -radius * Math.cos(angle)];
  const points = Array.from({ length: nodes }, (_, node) => point((2 * Math.PI * node) / nodes));
  return { points, shape: () => "chord", size: 2.04 * radius + 0.8, weight: Math.max(1, radius / 5) };
}

const layout = data.network && ((sides) =>
  sides.length > 1 ? gridLayout(sides, data.network.ranks.length) : ringLayout(data.network.ranks.length)
)(data.network.sides.filter((side) => side > 1));

const NODE_RADIUS = 0.23;

// One hop as SVG path data. It keeps to its right, so that the way back lies beside it.
function hop(from, to, hasArrow) {
  const [a, b] = [layout.points[from], layout.points[to]];
  const shape = layout.shape(from, to);
  const length = Math.hypot(b[0] - a[0], b[1] - a[1]);
  const [dx, dy] = [0, 1].map((i) => ((shape === "wrap" ? -1 : 1) * (b[i] - a[i])) / length);
  const at = ([x, y], ahead, aside = 0.08) => [x + dx * ahead - dy * aside, y + dy * ahead + dx * aside];
  let [end, before] = [at(b, -NODE_RADIUS), at(b, -0.65)];
  let path = `M${at(a, 0)}` + (shape === "wrap" ? `L${at(a, 0.65)}M${before}` : "") + `L${hasArrow ? end : at(b, 0)}`;
  if (shape === "arc" || shape === "chord") {
    const middle = [0, 1].map((i) => (a[i] + b[i]) / 2);
    const pull = Math.max(0, 0.82 - length / layout.size);
    before = shape === "arc" ? at(middle, 0, 0.3 + length / 8) : at(middle.map((c) => c * pull), 0);
    const gap = Math.hypot(b[0] - before[0], b[1] - before[1]);
    end = b.map((c, i) => c + ((before[i] - c) * NODE_RADIUS) / gap);
    path = `M${a}Q${before} ${end}`;
  }
  const angle = Math.atan2(before[1] - end[1], before[0] - end[0]);
  const barb = (turn) => [Math.cos, Math.sin].map((f, i) => end[i] + 0.13 * layout.weight * f(angle + turn));
  return hasArrow ? `${path}M${barb(0.55)}L${end}L${barb(-0.55)}` : path;
}

function draw(tag, attributes, title) {
  const element = document.createElementNS(byId("network").namespaceURI, tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
  if (title) element.append(Object.assign(draw("title", {}), { textContent: title }));
  return element;
}

// Draws the network under `lines`. `ports` may give a node a colour and a title.
function drawNetwork(lines, ports = new Map()) {
  const { links, failed, ranks } = data.network;
  const all = (name, pairs) =>
    draw("path", { class: name, "stroke-width": 0.025 * layout.weight, d: pairs.map(([a, b]) => hop(a, b)).join("") });
  const nodes = layout.points.flatMap(([cx, cy], node) => {
    const [fill, title] = ports.get(node) ?? [];
    const name = ranks[node] < data.ranks ? `${ranks[node]}` : "";
    const r = fill ? NODE_RADIUS * layout.weight : NODE_RADIUS * (layout.size > 20 && layout.weight === 1 ? 0.7 : 1);
    const about = `Node ${node}${name && `, rank ${name}`}${title ?? ""}`;
    const circle = draw("circle", { cx, cy, r, "stroke-width": 0.02, style: fill ? `fill: ${fill}; stroke: none` : "" }, about);
    // Browsers round tiny fonts, so the text is set large and scaled down.
    const transform = `translate(${cx} ${cy}) scale(${name.length > 2 ? 0.018 : 0.023})`;
    const label = Object.assign(draw("text", { transform, "font-size": 10 }), { textContent: name });
    return layout.size < 15 && !fill ? [circle, label] : [circle];
  });
  const half = layout.size / 2;
  byId("network").setAttribute("viewBox", [-half, -half, layout.size, layout.size].join(" "));
  byId("network").replaceChildren(all("links", links), all("failed", failed), ...lines, ...nodes);
}

// A circle shows its rank, which is not the node's number if the ranks are placed.
function nodeName(node) {
  const rank = data.network.ranks[node];
  return rank !== node && rank < data.ranks ? `node ${node} (rank ${rank})` : `node ${node}`;
}

const lineWidth = () => Math.max(0.05, layout.size / 420);

function drawSlot(phase, slot) {
  const { ranks, is_ocs } = data.network;
  const paths = phase.slots[slot] ?? [];
  drawNetwork(paths.map((path, index) => {
    const d = path.slice(1).map((to, at) => hop(path[at], to, at === path.length - 2)).join("");
    const stroke = CIRCUIT_COLOURS[index % CIRCUIT_COLOURS.length];
    const title = `Rank ${ranks[path[0]]} to rank ${ranks[path.at(-1)]}, ${counted(path.length - 1, "hop")}`;
    return draw("path", { class: "circuit", d, stroke, "stroke-width": lineWidth() }, title);
  }));
  const name = is_ocs ? "Matching" : "Slot";
  const cut = phase.slots.length < phase.slot_count ? ` The page holds the first ${number(phase.slots.length)}.` : "";
  byId("slot-facts").value = phase.slot_count
    ? `${name} ${slot} of 0–${phase.slot_count - 1}: ${counted(paths.length, "circuit")}.${cut}`
    : "This phase has no circuits.";
}

function drawLoad(phases) {
  const { links } = data.network;
  const load = new Map();
  for (const [at, circuits, value] of phases.flatMap((phase) => phase.load)) {
    const [most, sum] = load.get(at) ?? [0, 0];
    load.set(at, [Math.max(most, circuits), sum + value]);
  }
  const loads = [...load].sort((a, b) => a[1][1] - b[1][1]);
  const colourOf = heatScale(byId("load-scale"), loads.map(([, [, value]]) => value));
  const about = ([circuits, value]) => `${counted(value, "byte")}, ${counted(circuits, data.network.has_circuits ? "circuit" : "flow")}${phases.length > 1 ? " at most" : ""}`;
  const name = (at) => (links.length ? `link from ${nodeName(links[at][0])} to ${nodeName(links[at][1])}` : `port of ${nodeName(at)}`);
  const line = ([at, its]) =>
    draw("path", { class: "loaded", d: hop(...links[at]), stroke: colourOf(its[1]), "stroke-width": 1.8 * lineWidth() }, `The ${name(at)}: ${about(its)}`);
  if (links.length) drawNetwork(loads.map(line));
  else drawNetwork([], new Map(loads.map(([at, its]) => [at, [colourOf(its[1]), `, sends ${about(its)}`]])));
  const busiest = loads.at(-1);
  byId("slot-facts").value = busiest ? `The busiest is the ${name(busiest[0])}: ${about(busiest[1])}.` : "Nothing is sent.";
}
