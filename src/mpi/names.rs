//! What the source knows and LLVM's IR has lost: the variables that take run-time values, the
//! members of COMMON blocks, and the files of included statements.

use crate::analysis::memory::entries;
use crate::analysis::symbol::Symbol;
use crate::ir::llvm::{Item, Opcode};
use crate::ir::{Is, Op, Value, fir, hlfir};
use std::collections::{HashMap, VecDeque};
use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};

#[derive(Clone, Default)]
pub(crate) struct Names {
    /// By line and callee, the variable that each call gives a value.
    variables: HashMap<(u32, String), VecDeque<Option<String>>>,
    /// By the block's symbol. Those that overlap are one.
    pub(super) members: HashMap<String, Vec<Range<i64>>>,
    /// The block and the offset of MPI_IN_PLACE.
    pub(super) in_place: Option<(String, i64)>,
    /// flang's debug information puts each statement in the file where its procedure starts. This
    /// has the true file, by the name of that one, the line and the column.
    files: HashMap<(OsString, u32, u32), String>,
}

impl Names {
    pub(crate) fn of(hlfir: Op) -> Self {
        let mut names = Self::default();
        for op in hlfir.walk() {
            if let Some(callee) = op.callee() {
                let line = op.location().source().map_or(0, |source| source.1);
                let read = match op.operands()[..] {
                    _ if entries::name_of(callee).is_none() => None,
                    [_statement, _keyword, variable, ..] if callee.contains("Inquire") => {
                        Some(variable)
                    }
                    [_, variable, ..] if callee.contains("Input") || callee.contains("Get") => {
                        Some(variable)
                    }
                    _ => None,
                };
                let name = read
                    .and_then(declared)
                    .or_else(|| assigned(*op.results().first()?));
                names
                    .variables
                    .entry((
                        line,
                        Symbol::of(callee)
                            .external()
                            .map_or(callee.to_owned(), |own| format!("{own}_")),
                    ))
                    .or_default()
                    .push_back(name);
            } else if let Some(declare) = op.cast() {
                names.note_member(declare);
            }
        }
        for function in hlfir.functions() {
            names.note_files(function);
        }
        for members in names.members.values_mut() {
            members.sort_by_key(|member| member.start);
            members.dedup_by(|next, last| {
                let overlaps = next.start < last.end;
                last.end = if overlaps {
                    last.end.max(next.end)
                } else {
                    last.end
                };
                overlaps
            });
        }
        names
    }

    fn note_files(&mut self, function: Op) -> Option<()> {
        let start = function.location().source()?.0;
        let name = Path::new(&start).file_name()?;
        for op in function.walk() {
            if let Some((file, line, column)) = op.location().source() {
                let place = (name.to_owned(), line, column);
                // Where two files have something at one place, a call has the say.
                if op.callee().is_some() || !self.files.contains_key(&place) {
                    self.files.insert(place, file);
                }
            }
        }
        Some(())
    }

    /// The file and the line of an instruction.
    pub(super) fn source(&self, instruction: Item) -> Option<Source> {
        let (file, line, column) = instruction.source()?;
        let file = ccopt_directives::with_real_names(&file.to_string_lossy());
        let place = (Path::new(&file).file_name()?.to_owned(), line, column);
        Some((self.files.get(&place).unwrap_or(&file).into(), line))
    }

    fn note_member(&mut self, declare: hlfir::Declare) -> Option<()> {
        let block = declare.storage()?.def_as::<fir::AddressOf>()?.symbol();
        let offset = declare.storage_offset().unwrap_or(0);
        let bytes = declare.memref().ty().pointee()?.bytes(declare.module())?;
        self.members
            .entry(block.to_owned())
            .or_default()
            .push(offset..offset + bytes);
        if variable(*declare)? == "mpi_in_place" {
            self.in_place = Some((block.to_owned(), offset));
        }
        Some(())
    }

    /// The variable of the next call of `callee` on its line.
    pub(super) fn next(&mut self, call: Item, callee: &str) -> Option<String> {
        let line = call.source()?.1;
        match self.variables.get_mut(&(line, callee.to_owned())) {
            Some(names) => names.pop_front().flatten(),
            None => stored(call),
        }
    }
}

fn variable(declare: Op) -> Option<String> {
    Some(Symbol::of(declare.variable_name()?).name.to_owned())
}

/// The Fortran variable that an address or a descriptor is of.
fn declared(value: Value) -> Option<String> {
    let op = value.def()?;
    match op.view() {
        Is::HlfirDeclare(_) => variable(op),
        Is::HlfirDesignate(op) if op.has(hlfir::Designate::COMPONENT) => {
            op.component().map(str::to_owned)
        }
        _ => declared(op.cast::<fir::Derivation>()?.source()),
    }
}

/// The Fortran variable that a result goes to.
fn assigned(value: Value) -> Option<String> {
    value.users().find_map(|user| match user.code() {
        fir::Store | hlfir::Assign => declared(user.to::<fir::Write>().target()),
        fir::Convert | hlfir::NoReassoc => assigned(user.result()),
        _ => None,
    })
}

/// The C variable, or member, that a pointer is to. clang names values after them.
pub(super) fn pointed(pointer: Item) -> Option<String> {
    let name = pointer.name();
    match pointer.opcode() {
        Some(Opcode::LLVMGetElementPtr)
            if !name.is_empty() && !name.starts_with("array") && !name.contains('.') =>
        {
            Some(as_written(&name, pointer))
        }
        Some(Opcode::LLVMGetElementPtr | Opcode::LLVMLoad) => pointed(pointer.base()),
        // A static variable has its function's name before its own.
        _ => name
            .trim_end_matches(".addr")
            .rsplit('.')
            .next()
            .filter(|own| !own.is_empty())
            .map(str::to_owned),
    }
}

/// LLVM adds a number to a name that it has used before. The source line shows where that starts.
fn as_written(name: &str, instruction: Item) -> String {
    let line = instruction.source().and_then(|(file, line, _)| {
        let text = std::fs::read(file).ok()?;
        Some(
            String::from_utf8_lossy(&text)
                .lines()
                .nth(line as usize - 1)?
                .to_owned(),
        )
    });
    let words = Vec::from_iter(
        line.iter()
            .flat_map(|own| own.split(|letter: char| !letter.is_alphanumeric() && letter != '_')),
    );
    let shortest = name
        .trim_end_matches(|own: char| own.is_ascii_digit())
        .len();
    let mut names = (shortest..=name.len()).rev().map(|end| &name[..end]);
    names
        .find(|own| words.contains(own))
        .unwrap_or(&name[..shortest])
        .to_owned()
}

/// The C variable that a result goes to.
fn stored(value: Item) -> Option<String> {
    use Opcode::*;
    value
        .users()
        .into_iter()
        .find_map(|user| match user.opcode()? {
            LLVMStore if let [_value, address] = user.operands()[..] => pointed(address),
            LLVMTrunc | LLVMSExt | LLVMZExt | LLVMFPTrunc | LLVMFPExt | LLVMFPToSI | LLVMSIToFP
            | LLVMSelect => stored(user),
            LLVMPHI if user.name().starts_with("cond") => stored(user),
            _ => None,
        })
}

/// Whether the linker's name for a procedure of C, C++ or Fortran is that of `name`.
pub(super) fn is_procedure(symbol: &str, name: &str) -> bool {
    let is_mangled = symbol.starts_with("_Z") && symbol.contains(&format!("{}{name}", name.len()));
    symbol == name
        || is_mangled
        || Symbol::of(symbol)
            .name
            .trim_end_matches('_')
            .eq_ignore_ascii_case(name)
}

/// A file, and a line of it.
pub(crate) type Source = (PathBuf, u32);
