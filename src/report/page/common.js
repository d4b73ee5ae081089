// The data, and what all pictures share: numbers as text, and colours.

const data = JSON.parse(document.getElementById("pictures").textContent);
const byId = (id) => document.getElementById(id);
const dark = matchMedia("(prefers-color-scheme: dark)");
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
const number = (value) => value.toLocaleString("en-US");
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

function scaled(value, units, digits) {
  const power = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(value, 1)) / 3));
  return `${+(value / 1000 ** power).toFixed(digits)}\u00a0${units[power]}`;
}
const bytes = (value) => scaled(value, ["B", "kB", "MB", "GB", "TB", "PB", "EB"], 1);
const time = (value, digits = 2) => scaled(value, ["ps", "ns", "µs", "ms", "s"], digits);

// In either theme, more stands out more from the background.
function heat(share) {
  const stops = dark.matches
    ? [[52, 92, 160], [46, 170, 170], [250, 225, 90]]
    : [[150, 205, 215], [40, 125, 195], [30, 25, 105]];
  const at = Math.min(1, Math.floor(2 * share));
  const part = 2 * share - at;
  return `rgb(${stops[at].map((low, i) => Math.round(low + part * (stops[at + 1][i] - low)))})`;
}

// Fills a legend for some numbers of bytes, and gives the colour of each on a logarithmic scale.
function heatScale(legend, values) {
  const most = values.reduce((a, b) => Math.max(a, b), 0);
  const smallest = values.reduce((a, b) => (b > 0 ? Math.min(a, b) : a), most);
  // Stretched over the whole scale, a few per cent would look like a great difference.
  const least = smallest < most ? Math.min(smallest, Math.ceil(most / 4)) : most;
  const ramp = document.createElement("i");
  ramp.style.background = most > least ? `linear-gradient(90deg, ${[0, 0.5, 1].map(heat)})` : heat(0.5);
  legend.replaceChildren(most > least ? bytes(least) : "", ramp, bytes(most));
  const idle = colour("other");
  const share = (value) => (most > least ? Math.log(value / least) / Math.log(most / least) : 0.5);
  return (value) => (value > 0 ? heat(share(value)) : idle);
}

// A cleared canvas that draws in CSS pixels.
function pen(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}
