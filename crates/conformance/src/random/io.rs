//! Mapped arrays in files, and RANDOM_NUMBER.

use super::Generator;
use super::statement::Draft;
use super::types::Type::{self, Character, Complex, Integer, Logical, Real};

impl Generator {
    /// Writes a section to a file, reads it into another, and reads on to the end of the file.
    pub(super) fn through_file(&mut self, draft: &mut Draft) {
        let space = self.section();
        let to = self.destination(&space);
        let kind = to.array.element;
        let from = self.leaf(kind, &space).text;
        let edit = match kind {
            Integer(_) => "I5",
            Real(_) | Complex(_) => "F7.1",
            Logical(_) => "L2",
            Character(_) => "A",
        };
        // An empty list-directed READ skips no record.
        let listable =
            !matches!(kind, Character(_)) && space.axes.iter().all(|axis| axis.extent > 0);
        let (form, control) = match self.between(0..=2) {
            0 => ("unformatted", "10".into()),
            1 if listable => ("formatted", "10,*".into()),
            _ => ("formatted", format!("10,'(7{edit})'")),
        };
        let (status, spare) = (
            self.scalar("ios", Type::INTEGER, 1),
            self.scalar("x", kind, 0),
        );
        draft.lines.extend([
            format!("open (10,status='scratch',form='{form}')"),
            format!("write ({control}) {from}"),
            "rewind 10".into(),
            format!("read ({control},iostat={status}) {}", to.text()),
            Type::INTEGER.print(&status),
        ]);
        if self.chance(50) {
            draft
                .lines
                .push(format!("read ({control},iostat={status}) {spare}"));
            draft
                .lines
                .push(Type::LOGICAL.print(&format!("{status} < 0")));
        } else {
            let label = self.fresh("");
            draft.lines.extend([
                format!("read ({control},end={label}) {spare}"),
                "stop 1".into(),
                format!("{label} continue"),
            ]);
        }
        draft.lines.push("close (10)".into());
        draft.written.push(to.array);
    }

    pub(super) fn harvest(&mut self, draft: &mut Draft) {
        let to = self.section().anchor;
        if !matches!(to.array.element, Real(_)) {
            return self.through_file(draft);
        }
        let section = to.text();
        draft.lines.push(format!("call random_number({section})"));
        draft.lines.push(format!("{section} = aint(32*{section})"));
        draft.written.push(to.array);
    }
}
