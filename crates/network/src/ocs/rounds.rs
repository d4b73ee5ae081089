//! Orders pieces in rounds by colouring the edges of their bipartite graph. A colour is one plane
//! of one round, and as many colours as the busiest port has pieces are enough (König).

use super::piece::{Piece, Pin};
use super::timetable::Transfer;

const NONE: u32 = u32::MAX;
/// Ports share rows only when a row each would take more cells than this and than the pieces need.
const SMALL_TABLE: usize = 1 << 22;

/// Gives `pieces`, in their order, the first colour that is free at both ports. No port may have
/// more pieces than `rounds` times `planes`.
pub(super) fn order(pieces: &[Piece], rounds: u32, planes: u32) -> Vec<Transfer> {
    let mut table = Table::new(pieces, (rounds * planes) as usize);
    for (index, piece) in pieces.iter().enumerate() {
        let colour = match piece.pin {
            Some(Pin::First(plane)) => plane,
            Some(Pin::Last(plane)) => (rounds - 1) * planes + plane,
            None => continue,
        };
        let free = |&row: &usize| table.piece_at(row, colour as usize).is_none();
        if table.rows[index].iter().all(free) {
            table.paint(index, colour as usize);
        }
    }
    for index in 0..pieces.len() {
        if table.colour_of[index] == NONE {
            table.insert(index);
        }
    }
    let mut transfers: Vec<_> = (pieces.iter().zip(table.colour_of))
        .map(|(piece, colour)| piece.transfer(colour % planes, (colour / planes).into()))
        .collect();
    transfers.sort_by_key(|transfer| transfer.round);
    transfers
}

/// A partial colouring. A row stands for one port, or for several on the same side that together
/// have no more pieces than there are colours; that keeps the table linear in the pieces.
struct Table {
    colours: usize,
    /// The sending and the receiving row of each piece.
    rows: Vec<[usize; 2]>,
    colour_of: Vec<u32>,
    /// The piece that has each colour of each row.
    cells: Vec<u32>,
    /// For each row, a bit for each colour in use.
    used: Vec<Vec<u64>>,
    /// For each row, the number of words at the start of `used` that are known to be full.
    full: Vec<usize>,
}

impl Table {
    fn new(pieces: &[Piece], colours: usize) -> Self {
        let ports = pieces.iter().flat_map(Piece::ports);
        let mut degrees = vec![0; ports.clone().max().map_or(0, |port| port + 1)];
        ports.for_each(|port| degrees[port] += 1);
        let share = degrees.len() * colours > SMALL_TABLE.max(4 * pieces.len());
        let mut rows = 0;
        // The row that each side is filling, and the room left in it.
        let mut open = [(0, 0); 2];
        let mut row_of = Vec::with_capacity(degrees.len());
        for (port, &degree) in degrees.iter().enumerate() {
            let (row, room) = &mut open[port % 2];
            if degree > *room || (degree > 0 && !share) {
                (*row, *room) = (rows, colours);
                rows += 1;
            }
            *room -= degree;
            row_of.push(*row);
        }
        let rows_of = |piece: &Piece| piece.ports().map(|port| row_of[port]);
        Self {
            colours,
            rows: pieces.iter().map(rows_of).collect(),
            colour_of: vec![NONE; pieces.len()],
            cells: vec![NONE; rows * colours],
            used: vec![vec![0; colours.div_ceil(64)]; rows],
            full: vec![0; rows],
        }
    }

    fn piece_at(&self, row: usize, colour: usize) -> Option<usize> {
        let piece = self.cells[row * self.colours + colour];
        (piece != NONE).then_some(piece as usize)
    }

    fn paint(&mut self, piece: usize, colour: usize) {
        self.colour_of[piece] = colour as u32;
        for row in self.rows[piece] {
            self.cells[row * self.colours + colour] = piece as u32;
            self.used[row][colour / 64] |= 1 << (colour % 64);
            while self.used[row].get(self.full[row]) == Some(&u64::MAX) {
                self.full[row] += 1;
            }
        }
    }

    fn erase(&mut self, piece: usize) {
        let colour = self.colour_of[piece] as usize;
        for row in self.rows[piece] {
            self.cells[row * self.colours + colour] = NONE;
            self.used[row][colour / 64] &= !(1 << (colour % 64));
            self.full[row] = self.full[row].min(colour / 64);
        }
    }

    fn first_free(&self, [a, b]: [usize; 2]) -> Option<usize> {
        let mut words = self.full[a].max(self.full[b])..self.used[a].len();
        let free = words.find_map(|word| {
            let used = self.used[a][word] | self.used[b][word];
            (used != u64::MAX).then(|| 64 * word + used.trailing_ones() as usize)
        });
        free.filter(|&colour| colour < self.colours)
    }

    fn insert(&mut self, piece: usize) {
        let rows = self.rows[piece];
        let colour = self.first_free(rows).unwrap_or_else(|| {
            let [wanted, spare] = rows.map(|row| {
                self.first_free([row, row])
                    .expect("a row with an uncoloured piece has a free colour")
            });
            self.swap_along_path(rows[1], [wanted, spare]);
            wanted
        });
        self.paint(piece, colour);
    }

    /// Frees `colours[0]` at a receiving row where `colours[1]` is free.
    fn swap_along_path(&mut self, mut row: usize, colours: [usize; 2]) {
        let mut path = Vec::new();
        while let Some(piece) = self.piece_at(row, colours[path.len() % 2]) {
            row = self.rows[piece][path.len() % 2];
            path.push(piece);
        }
        path.iter().for_each(|&piece| self.erase(piece));
        for (step, piece) in path.into_iter().enumerate() {
            self.paint(piece, colours[(step + 1) % 2]);
        }
    }
}
