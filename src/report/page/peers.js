// One rank's peers as a table, which says in words what the heat map and the network show.

const MOST_PEERS = 500;

// For each pair of ranks that includes `rank`, the slot and the path of each circuit.
function circuitsOf(phase, rank) {
  const circuits = new Map();
  (phase?.slots ?? []).forEach((paths, slot) => {
    for (const path of paths) {
      const pair = [path[0], path.at(-1)].map((node) => data.network.ranks[node]);
      if (pair.includes(rank)) circuits.set(`${pair}`, [...(circuits.get(`${pair}`) ?? []), [slot, path]]);
    }
  });
  return circuits;
}

function listPeers(matrix, phase) {
  const rank = byId("rank").valueAsNumber;
  const isRank = Number.isInteger(rank) && rank >= 0 && rank < data.ranks;
  const pairs = (matrix.group === 1 ? matrix.cells : matrix.pairs).filter(([src, dst]) => src === rank || dst === rank);
  const circuits = circuitsOf(phase, rank);
  const rows = pairs.sort((a, b) => (a[0] !== rank) - (b[0] !== rank)).slice(0, MOST_PEERS).map(([src, dst, value]) => {
    const own = circuits.get(`${[src, dst]}`) ?? [];
    const paths = new Set(own.map(([, path]) => path.join(" → ")));
    const row = document.createElement("tr");
    const cells = [src === rank ? "to" : "from", src === rank ? dst : src, number(value), own.map(([slot]) => slot).join(", "), [...paths].join("; ")];
    cells.forEach((text) => (row.insertCell().textContent = text === "" ? "–" : text));
    return row;
  });
  byId("peers").replaceChildren(...rows);
  const sent = pairs.filter(([src]) => src === rank).length;
  const isCut = pairs.length > MOST_PEERS || (matrix.group > 1 && matrix.pairs.length < matrix.connections);
  byId("rank-facts").value = !isRank
    ? `The ranks are 0 to ${number(data.ranks - 1)}.`
    : `Rank ${rank} sends to ${counted(sent, "rank")} and receives from ${number(pairs.length - sent)}.` +
      (isCut ? " The page holds only some of the connections; a JSON report has all." : "") +
      (!phase && data.network?.has_circuits ? " Choose a phase for slots and paths." : "");
}
