// Keeps the pictures in step with the controls.

function showMachine() {
  const phase = data.phases[byId("phase").value];
  byId("machine").hidden = !data.network;
  if (!data.network) return;
  byId("view").options[0].disabled = !phase || !data.network.has_circuits;
  if (byId("view").options[0].disabled) byId("view").value = "load";
  const isLoad = byId("view").value === "load";
  [byId("slot").hidden, byId("load-scale").hidden] = [isLoad, !isLoad];
  if (isLoad) return drawLoad(phase ? [phase] : Object.values(data.phases));
  byId("slot").max = Math.max(0, phase.slots.length - 1);
  drawSlot(phase, byId("slot").valueAsNumber);
}

function showTimeline() {
  if (byId("timeline")) drawTimeline(+byId("phase").value);
}

function show() {
  const chosen = byId("phase").value;
  const phase = data.phases[chosen];
  const matrix = data.sites[byId("site").value] ?? phase?.matrix ?? data.whole;
  const facts = [counted(matrix.connections, "connection"), counted(matrix.bytes, "byte")];
  if (phase) facts.push(`degree ${phase.degree}`, time(phase.time));
  byId("phase-facts").value = facts.join(" · ");
  byId("phase-note").value = phase?.note ?? "";
document.querySelectorAll("tr[data-phase]").forEach((row) => row.classList.toggle("chosen", row.dataset.phase === chosen));
  showMachine();
  drawMatrix(matrix);
  listPeers(matrix, phase);
  showTimeline();
}

function choose(phase, site) {
  byId("site").value = site in data.sites ? site : "all";
  byId("phase").value = phase in data.phases ? phase : "all";
  show();
}

for (const option of byId("phase").options) {
  option.disabled = option.value !== "all" && !(option.value in data.phases);
}
for (const option of byId("site").options) {
  option.disabled = option.value !== "all" && !(option.value in data.sites);
}
if (data.network && !data.network.links.length) byId("view").options[1].text = "Port load";
document.querySelectorAll("[data-phase]").forEach((link) => (link.onclick = () => choose(link.dataset.phase)));
document.querySelectorAll("[data-site]").forEach((link) => {
  link.hidden = !(link.dataset.site in data.sites);
  link.onclick = () => choose(link.parentNode.querySelector("[data-phase]")?.dataset.phase, link.dataset.site);
});
byId("phase").onchange = () => choose(byId("phase").value);
byId("site").onchange = byId("rank").oninput = dark.onchange = window.onresize = show;
// Going back can put earlier values into the controls, with no event of theirs.
window.onpageshow = window.onpopstate = () => setTimeout(show);
byId("view").onchange = byId("slot").oninput = showMachine;
document.querySelectorAll("#zoom, #position").forEach((input) => (input.oninput = showTimeline));
choose(Object.keys(data.phases).sort((a, b) => data.phases[b].time - data.phases[a].time)[0]);
