//! The table of flang's runtime library: where each entry may run, what it sets, and what it runs.
//!
//! It follows the declarations in flang's `Runtime/*.h`. An entry that it lacks is foreign code.

use Callee::*;
use std::collections::HashMap;
use std::sync::LazyLock;

/// The prefix of the symbol of each entry. The steps of I/O statements go on with `io`.
const PREFIX: &str = "_FortranA";

/// The name of the entry that has this symbol.
pub(crate) fn name_of(symbol: &str) -> Option<&str> {
    symbol.strip_prefix(PREFIX)
}

/// Where a procedure without a body may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Callee {
    /// It gives the same answer on any rank: mathematics, the array, character and allocation
    /// routines of flang's runtime, and what is declared PURE.
    Pure,
    /// One step of an I/O statement on a character variable.
    InternalIo,
    /// One step of any other I/O statement. It runs on rank 0.
    ExternalIo,
    /// A clock, a random number or a query of the system. It runs on rank 0.
    RootOnly,
    /// Code of which nothing is known. It runs on rank 0.
    Foreign,
    /// It ends the program.
    Stop,
}

/// The operands through which an entry may write. It may read through all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sets {
    Nothing,
    First,
    All,
    /// The variable that this operand describes.
    Item(usize),
    /// So many bytes at the address in this operand.
    Bytes(usize, Size),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Size {
    Fixed(i64),
    /// The product of these operands.
    Given(&'static [usize]),
    /// As many bits as the entry's name ends with, for each of so many parts.
    Named(i64),
}

/// The procedures of the program that an entry may call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Runs {
    Nothing,
    /// The finalisers and the defined assignments of its operands' types.
    Lifecycle,
    DefinedIo,
    /// The pure function that it is given.
    Argument,
}

/// An entry's name, without the prefix, and its row of the table.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub name: &'static str,
    pub callee: Callee,
    pub sets: Sets,
    pub runs: Runs,
}

/// A name stands for its entries of every kind, so it has no digits and no underscores. One that
/// ends with `*` is a prefix, and the longest that fits holds.
const TABLE: &[(Callee, Sets, Runs, &str)] = &[
    (
        Pure,
        Sets::Nothing,
        Runs::Nothing,
        "All Any Count Parity IAll IAny IParity Norm SumInteger SumUnsigned SumReal ProductInteger \
      ProductUnsigned ProductReal MaxvalInteger MaxvalUnsigned MaxvalReal MinvalInteger \
      MinvalUnsigned MinvalReal DotProduct* CharacterCompareScalar LboundDim Size SizeDim \
      IsContiguous IsContiguousUpTo IsAssumedSize ClassIs SameTypeAs ExtendsTypeOf \
      PointerIsAssociated PointerIsAssociatedWith Ceiling ErfcScaled Exponent Floor Fraction IsNaN \
      ModInteger ModReal ModuloInteger ModuloReal Nint Nearest RRSpacing SetExponent Scale \
      Selected* Spacing SpacingBy FPowi FPowk UPow cpowi cpowk zpowi zpowk cqpowi cqpowk \
      MapException feclearexcept feraiseexcept fedisableexcept feenableexcept fegetexcept \
      SupportHalting GetUnderflowMode SetUnderflowMode GetModesTypeSize GetStatusTypeSize Malloc \
      Free ProgramStart ProgramEndStatement ByteswapOption ReportFatalUserError CreateValueStack \
      CreateDescriptorStack IndexScalar LenTrimScalar ScanScalar VerifyScalar",
    ),
    (
        Pure,
        Sets::First,
        Runs::Nothing,
        "AllDim AnyDim CountDim ParityDim IAllDim IAnyDim IParityDim NormDim* SumDim ProductDim \
      MaxvalDim MinvalDim MaxvalCharacter MinvalCharacter Maxloc* Minloc* Findloc FindlocDim \
      CppSum* CppProduct* CppDotProduct* Matmul* Reshape Cshift CshiftVector Eoshift EoshiftVector \
      Pack Unpack Spread Transpose ShallowCopy ShallowCopyDirect Bessel* Transfer TransferSize \
      Lbound Ubound Shape Adjustl Adjustr Repeat Trim LenTrim Index Scan Verify CharacterAppend \
      CharacterCompare CharacterConcatenate CharacterConcatenateScalar CharacterMax CharacterMin \
      CharacterPad AllocatableInit* AllocatableSet* AllocatableApplyMold PointerNullify* \
      PointerSet* PointerApplyMold PointerAssociate* CopyAndUpdateDescriptor Initialize \
      DestroyWithoutFinalization PushDescriptor DestroyDescriptorStack RaggedArrayDeallocate",
    ),
    (
        Pure,
        Sets::All,
        Runs::Nothing,
        "AllocatableCheck* PointerCheck* AllocatableDeallocateNoFinal InitArrayConstructorVector \
      PopValue ValueAt PopDescriptor DescriptorAt RaggedArrayAllocate ioCheckUnitNumberInRange",
    ),
    (
        Pure,
        Sets::First,
        Runs::Lifecycle,
        "Assign AssignTemporary AssignExplicitLengthCharacter AssignPolymorphic CopyInAssign \
      InitializeClone Destroy Finalize PushArrayConstructor* PushValue DestroyValueStack",
    ),
    (
        Pure,
        Sets::All,
        Runs::Lifecycle,
        "AllocatableAllocate AllocatableAllocateSource AllocatableDeallocate \
      AllocatableDeallocatePolymorphic PointerAllocate PointerAllocateSource PointerDeallocate \
      PointerDeallocatePolymorphic MoveAlloc CopyOutAssign",
    ),
    (Pure, Sets::First, Runs::Argument, "Reduce* CppReduce*"),
    (
        RootOnly,
        Sets::Nothing,
        Runs::Nothing,
        "ArgumentCount Chdir CpuTime Dsecnds Flush Fseek Ftell GetGID GetPID GetUID Irand Rand \
      PauseStatement* Perror PutEnv RandomInit RandomSeedDefaultPut RandomSeedPut Secnds \
      ShowDescriptor Sleep SystemClock* Unlink fetestexcept time",
    ),
    (
        RootOnly,
        Sets::All,
        Runs::Nothing,
        "DateAndTime Etime ExecuteCommandLine GetCommand GetCommandArgument GetCwd GetEnvVariable \
      Hostnm RandomNumber RandomSeed RandomSeedGet RandomSeedSize Rename",
    ),
    (Foreign, Sets::All, Runs::Nothing, "Signal"),
    (
        Stop,
        Sets::Nothing,
        Runs::Nothing,
        "Abort Exit FailImageStatement StopStatement StopStatementText",
    ),
    (
        ExternalIo,
        Sets::Nothing,
        Runs::Nothing,
        "ioBeginInternalListInput ioBeginInternalFormattedInput ioBeginInternalArrayListInput \
      ioBeginInternalArrayFormattedInput ioBeginExternal* ioBeginUnformatted* ioBeginInquire* \
      ioBeginOpen* ioBeginWait ioBeginWaitAll ioBeginClose ioBeginFlush ioBeginBackspace \
      ioBeginEndfile ioBeginRewind ioEnableHandlers ioSet* ioOutputDescriptor ioOutputInteger \
      ioOutputReal ioOutputComplex ioOutputCharacter ioOutputAscii ioOutputLogical ioGetSize \
      ioGetIoLength ioGetAsynchronousId ioEndIoStatement",
    ),
    (
        ExternalIo,
        Sets::First,
        Runs::Nothing,
        "ioBeginInternalListOutput ioBeginInternalFormattedOutput ioBeginInternalArrayListOutput \
      ioBeginInternalArrayFormattedOutput",
    ),
    (
        ExternalIo,
        Sets::Bytes(1, Size::Given(&[2])),
        Runs::Nothing,
        "ioInputInteger ioInputAscii ioGetNewUnit ioGetIoMsg",
    ),
    (
        ExternalIo,
        Sets::Bytes(1, Size::Given(&[2, 3])),
        Runs::Nothing,
        "ioInputCharacter",
    ),
    (
        ExternalIo,
        Sets::Bytes(1, Size::Fixed(1)),
        Runs::Nothing,
        "ioInputLogical",
    ),
    (
        ExternalIo,
        Sets::Bytes(1, Size::Named(1)),
        Runs::Nothing,
        "ioInputReal",
    ),
    (
        ExternalIo,
        Sets::Bytes(1, Size::Named(2)),
        Runs::Nothing,
        "ioInputComplex",
    ),
    (
        ExternalIo,
        Sets::Bytes(2, Size::Given(&[3])),
        Runs::Nothing,
        "ioInquireCharacter ioInquireInteger",
    ),
    (
        ExternalIo,
        Sets::Bytes(2, Size::Fixed(1)),
        Runs::Nothing,
        "ioInquireLogical ioInquirePendingId",
    ),
    (
        ExternalIo,
        Sets::Item(1),
        Runs::Nothing,
        "ioInputDescriptor",
    ),
    (
        ExternalIo,
        Sets::Item(1),
        Runs::DefinedIo,
        "ioInputDerivedType ioInputNamelist",
    ),
    (
        ExternalIo,
        Sets::Nothing,
        Runs::DefinedIo,
        "ioOutputDerivedType ioOutputNamelist",
    ),
];

/// The external procedures that the library defines, which keep no address and call nothing back.
pub(crate) const EXTENSIONS: [&str; 13] = [
    "access", "dsecnds", "fdate", "flush", "fnum", "getarg", "getlog", "hostnm", "iargc", "ierrno",
    "mclock", "secnds", "srand",
];

static ROWS: LazyLock<HashMap<&str, usize>> = LazyLock::new(|| {
    let rows = TABLE.iter().enumerate();
    rows.flat_map(|(number, row)| row.3.split(' ').map(move |name| (name, number)))
        .collect()
});

/// The row of an entry, if it has one.
fn row(name: &str) -> Option<usize> {
    let mut family = name.replace(|c: char| c.is_ascii_digit() || c == '_', "");
    // These return what the entry without a kind stores, and mathematics in quadruple precision too.
    if ["Index", "LenTrim", "Scan", "Verify"].contains(&&*family) && family != name {
        family += "Scalar";
    } else if name.ends_with("F128") {
        family = "Fraction".to_owned();
    }
    let mut prefixes = (1..=family.len())
        .rev()
        .filter_map(|length| family.get(..length));
    let found = ROWS
        .get(&*family)
        .or_else(|| prefixes.find_map(|start| ROWS.get(&*format!("{start}*"))));
    found.copied()
}

impl Entry {
    /// `None` if the symbol is not one of the library's entries.
    pub(crate) fn named(symbol: &'static str) -> Option<Self> {
        thread_local! { static KNOWN: std::cell::RefCell<HashMap<&'static str, Option<usize>>> = Default::default(); }
        let name = name_of(symbol)?;
        let row = KNOWN.with_borrow_mut(|known| *known.entry(name).or_insert_with(|| row(name)));
        let unlisted = (Foreign, Sets::All, Runs::Nothing, "");
        let (callee, sets, runs, _) = row.map_or(unlisted, |row| TABLE[row]);
        Some(Self {
            name,
            callee,
            sets,
            runs,
        })
    }

    /// The name of a step of an I/O statement.
    pub(crate) fn step(self) -> Option<&'static str> {
        self.name
            .strip_prefix("io")
            .filter(|_| self.callee == ExternalIo)
    }

    pub(crate) fn may_set(self, operand: usize) -> bool {
        match self.sets {
            Sets::Nothing => false,
            Sets::First => operand == 0,
            Sets::All => true,
            Sets::Item(position) | Sets::Bytes(position, _) => operand == position,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use regex::Regex;

    /// The name and the parameters of each entry that flang's headers declare.
    fn declared() -> Vec<(String, String)> {
        let headers = concat!(env!("CCOPT_LLVM_PREFIX"), "/include/flang/Runtime");
        let pattern = Regex::new(r"(RT|IO)(?:DECL|NAME)\(\s*(\w+)\)\s*\(([^;{]*)\);").unwrap();
        let mut found = Vec::new();
        for file in std::fs::read_dir(headers)
            .unwrap()
            .map(|file| file.unwrap().path())
        {
            let text = std::fs::read_to_string(file).unwrap_or_default();
            let code = Vec::from_iter(text.lines().map(|line| line.split("//").next().unwrap()));
            for entry in pattern.captures_iter(&code.join(" ")) {
                let family = if &entry[1] == "IO" { "io" } else { "" };
                found.push((format!("{family}{}", &entry[2]), entry[3].to_owned()));
            }
        }
        assert!(found.len() > 500, "only {} entries were read", found.len());
        found
    }

    #[test]
    fn every_entry_of_the_headers_has_a_row() {
        let names = declared().into_iter().map(|entry| entry.0);
        let missing: Vec<_> = names.filter(|name| row(name).is_none()).collect();
        assert!(missing.is_empty(), "{missing:?}");
    }

    #[test]
    fn what_an_entry_takes_as_a_mutable_reference_it_may_set() {
        // By their documentation these only read through a plain pointer.
        let readers = [
            "Selected",
            "Dsecnds",
            "Secnds",
            "Irand",
            "Rand",
            "PushArrayConstructorSimple",
            "PointerAssociateScalar",
            "ProgramStart",
        ];
        let template = Regex::new("<[^<>]*>").unwrap();
        for (name, parameters) in declared() {
            let entry = Entry::named(format!("{PREFIX}{name}").leak()).unwrap();
            let parameters = template.replace_all(&parameters, "");
            for (position, parameter) in parameters.split(',').enumerate() {
                let is_mutable = parameter.contains(['&', '*', '['])
                    && !parameter.contains("const ")
                    && !parameter.contains("scratch");
                let is_excused = readers.iter().any(|reader| name.starts_with(reader));
                assert!(
                    !is_mutable || is_excused || entry.may_set(position),
                    "{name}: {parameter}"
                );
            }
        }
    }

    #[test]
    fn an_entry_without_a_row_is_foreign_code() {
        let entry = Entry::named("_FortranAOfALaterRelease").unwrap();
        assert_eq!((entry.callee, entry.sets), (Foreign, Sets::All));
    }
}
