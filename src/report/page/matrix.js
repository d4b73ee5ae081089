// The heat map: a row for each sender and a column for each receiver.

function drawMatrix({ group, cells }) {
  const canvas = byId("matrix");
  const context = pen(canvas);
  const margin = 44;
  const side = canvas.clientWidth - margin - 4;
  const rows = Math.max(1, Math.ceil(data.ranks / group));
  const step = side / rows;
  context.fillStyle = colour("well");
  context.fillRect(margin, margin, side, side);
  const colourOf = heatScale(byId("matrix-scale"), cells.map((cell) => cell[2]));
  const edge = (index) => Math.round(margin + index * step);
  const width = (index) => Math.max(1, edge(index + 1) - edge(index) - (step > 7 ? 1 : 0));
  for (const [row, column, value] of cells) {
    context.fillStyle = colourOf(value);
    context.fillRect(edge(column), edge(row), width(column), width(row));
  }

  context.fillStyle = colour("faint");
  const every = Math.max(1, 2 ** Math.ceil(Math.log2(rows / 8)));
  for (let row = 0; row < rows; row += every) {
    context.textAlign = "center";
    context.fillText(row * group, margin + (row + 0.5) * step, margin - 10);
    context.textAlign = "right";
    context.fillText(row * group, margin - 5, margin + (row + 0.5) * step, margin - 16);
  }
  context.textAlign = "center";
  context.fillText("to rank", margin + side / 2, 12);
  context.rotate(-Math.PI / 2);
  context.fillText("from rank", -margin - side / 2, 6);

  const values = new Map(cells.map(([row, column, value]) => [row * rows + column, value]));
  const last = (index) => Math.min(data.ranks, (index + 1) * group) - 1;
  const ranks = (index) => (group === 1 ? `rank ${index}` : `ranks ${index * group}–${last(index)}`);
  const hint = group === 1 ? "Point at a cell for its bytes." : `A cell stands for ${group} × ${group} ranks.`;
  byId("cell").value = hint;
  canvas.onpointermove = canvas.onpointerleave = (event) => {
    const [row, column] = [event.offsetY, event.offsetX].map((at) => Math.floor((at - margin) / step));
    const isInside = Math.min(row, column) >= 0 && Math.max(row, column) < rows;
    const value = counted(values.get(row * rows + column) ?? 0, "byte");
    byId("cell").value = isInside ? `From ${ranks(row)} to ${ranks(column)}: ${value}` : hint;
  };
}
