// The timeline: a lane for each of the costliest phases, and one for the changes between them.

const MOST_LANES = 12;

function drawTimeline(chosen) {
  const canvas = byId("timeline");
  const all = data.visits;
  const costliest = Object.keys(data.phases).map(Number).sort((a, b) => data.phases[b].time - data.phases[a].time);
  const shown = costliest.slice(0, MOST_LANES).sort((a, b) => a - b);
  const names = shown.map((phase) => `phase ${phase}`);
  if (all.some((visit) => !visit[5] && !shown.includes(visit[0]))) names.push("others");
  const laneOf = (phase) => (shown.includes(phase) ? shown.indexOf(phase) : shown.length);
  if (all.some((visit) => visit[5])) names.push("computing");
  names.push("changes");
  const [left, height] = [72, 22];
  canvas.style.height = `${(names.length + 1) * height}px`;
  const context = pen(canvas);
  const width = canvas.clientWidth - left - 2;
  const total = Math.max(1, all.at(-1)?.[2] ?? 0);
  const span = total / 2 ** byId("zoom").valueAsNumber;
  const start = (total - span) * byId("position").valueAsNumber;
  const x = (at) => left + Math.min(1, Math.max(0, (at - start) / span)) * width;
  const bar = (lane, from, to, fill) => {
    if (to < start || from > start + span) return;
    context.fillStyle = fill;
    context.fillRect(x(from), lane * height + 3, Math.max(1.5, x(to) - x(from)), height - 6);
  };
  const [well, accent, halt, faint, ink] = ["well", "accent", "halt", "faint", "ink"].map(colour);
  names.forEach((name, lane) => {
    bar(lane, 0, total, well);
    context.fillStyle = shown[lane] === chosen ? ink : faint;
    context.fillText(name, 0, (lane + 0.5) * height);
  });
  for (const [phase, from, to, halted, , computes] of all) {
    if (computes) bar(names.length - 2, from, to, colour("good"));
    else if (from + halted < to) bar(laneOf(phase), from + halted, to, accent);
    if (halted) bar(names.length - 1, from, from + halted, halt);
  }
  context.fillStyle = faint;
  const digits = 2 + Math.floor(Math.log10(total / span));
  for (let tick = 0; tick <= 4; tick++) {
    context.textAlign = tick === 0 ? "left" : tick === 4 ? "right" : "center";
    context.fillText(time(start + (span * tick) / 4, digits), left + (width * tick) / 4, (names.length + 0.5) * height);
  }

  const hint = data.more_visits ? `These are the first ${number(all.length)} visits to a phase.` : "Point at a stretch for its times, or click it to see its phase.";
  const under = (event) => all.find((visit) => visit[2] >= start + ((event.offsetX - left) / width) * span);
  const about = ([phase, from, to, halted, changes, computes]) =>
    `${computes ? "Computing" : `Phase ${phase}`}, from ${time(from)} for ${time(to - from)}` + (changes ? `, with ${time(halted)} for ${counted(changes, "change")} of configuration` : "");
  byId("visit").value = hint;
  canvas.onpointermove = (event) => (byId("visit").value = under(event) ? about(under(event)) : hint);
  canvas.onclick = (event) => under(event) && choose(under(event)[0]);
}
