//! Classifies a squeezed statement. With no blanks to go by, an assignment is recognised first,
//! by its shape, and everything else by the keyword that it starts with.

use super::names::Variable;
use super::scan::{after, digits, double_colon, group, is_name, name, outer, split};

const TYPES: &[&str] = &[
    "integer",
    "real",
    "doubleprecision",
    "doublecomplex",
    "complex",
    "logical",
    "character",
    "unsigned",
    "byte",
];
/// Statements that declare the names in their list.
const DECLARATIONS: &[&str] = &[
    "dimension",
    "common",
    "save",
    "allocatable",
    "pointer",
    "target",
    "optional",
    "value",
    "protected",
    "contiguous",
    "codimension",
    "enumerator",
    "automatic",
    "static",
];
/// Statements whose list may also name what a host or a module declares.
const MENTIONS: &[&str] = &["data", "namelist", "volatile", "asynchronous"];
const OTHER_SPECIFICATIONS: &[&str] = &[
    "intent(",
    "bind(",
    "enum",
    "endenum",
    "generic",
    "moduleprocedure",
    "structure",
    "endstructure",
    "union",
    "endunion",
    "map",
    "endmap",
];
const PREFIXES: &[&str] = &[
    "pure",
    "impure",
    "elemental",
    "simple",
    "recursive",
    "non_recursive",
    "module",
];

const UNIT_ENDS: &[&str] = &[
    "endprogram",
    "endsubroutine",
    "endfunction",
    "endmodule",
    "endsubmodule",
    "endprocedure",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit<'a> {
    Program,
    Module,
    /// With its `ancestor` or `ancestor:parent`.
    Submodule(&'a str),
    BlockData,
    Procedure,
    /// `MODULE PROCEDURE`, whose dummies are declared elsewhere.
    Separate,
}

/// The first statement of a program unit or procedure.
pub struct Header<'a> {
    pub unit: Unit<'a>,
    pub name: &'a str,
    pub dummies: Vec<&'a str>,
    pub result: Option<&'a str>,

    /// The whole `extrinsic(…)` prefix.
    pub extrinsic: Option<&'a str>,
}

pub struct Use<'a> {
    pub module: &'a str,
    pub intrinsic: bool,
    pub only: bool,
    pub list: &'a str,
}

pub enum Kind<'a> {
    End,
    Contains,
    Interface,
    EndInterface,
    Type,
    EndType,
    Use(Use<'a>),
    /// IMPORT or IMPLICIT, which no declaration may precede.
    Preamble,
    Declaration(Vec<(&'a str, Variable)>),
    /// INTRINSIC, PUBLIC or PRIVATE.
    Listing,
    Entry(Vec<&'a str>),
    Format,
    /// An assignment, or a statement function if it has `dummies`.
    Assignment {
        name: &'a str,
        dummies: Option<Vec<&'a str>>,
        value: &'a str,
    },
    Block,
    EndBlock,
    Do {
        until: Option<u32>,
        control: Control,
    },
    EndDo,
    Forall {
        construct: bool,
    },
    WhereConstruct,
    /// END FORALL or END WHERE.
    EndMasked,
    /// ASSOCIATE or SELECT, with the names that it brings in.
    Associate {
        select: bool,
        names: Vec<&'a str>,
    },
    Action,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Control {
    Counted,
    Concurrent,
    /// DO WHILE, or no control at all.
    Other,
}

/// Reads `code` as a header. `top` says that it is inside no other unit.
pub fn header(code: &str, top: bool) -> Option<Header<'_>> {
    let mut header = Header {
        unit: Unit::Procedure,
        name: "",
        dummies: Vec::new(),
        result: None,

        extrinsic: None,
    };
    let (mut rest, mut typed) = (code, false);
    loop {
        if let Some((unit, name)) = named_unit(rest, top) {
            return Some(Header {
                unit,
                name,
                ..header
            });
        }
        rest = if let Some((_, next)) = rest.strip_prefix("extrinsic").and_then(group) {
            header.extrinsic = Some(&rest[..rest.len() - next.len()]);
            next
        } else if let Some(next) = after_type(rest).filter(|_| !typed) {
            typed = true;
            next
        } else if let Some(next) = after(rest, PREFIXES) {
            next
        } else {
            break;
        };
    }

    let function = rest.starts_with("function");
    let keywords: &[&str] = if typed {
        &["function"]
    } else {
        &["function", "subroutine"]
    };
    (header.name, rest) = name(after(rest, keywords)?)?;
    let rest = after_length(rest);
    let (list, suffix) = group(rest).or((!function).then_some(("", rest)))?;
    header.dummies = list
        .split(',')
        .filter(|d| !matches!(*d, "" | "*"))
        .collect();
    let result = suffix
        .split_once("result(")
        .and_then(|(_, rest)| name(rest));
    header.result = function.then_some(result.map_or(header.name, |(name, _)| name));
    let ends_well = suffix.is_empty() || after(suffix, &["result(", "bind("]).is_some();
    (ends_well && header.dummies.iter().all(|d| is_name(d))).then_some(header)
}

fn named_unit(code: &str, top: bool) -> Option<(Unit<'_>, &str)> {
    let named = |keyword| code.strip_prefix(keyword).filter(|rest| is_name(rest));
    if !top {
        return Some((Unit::Separate, named("moduleprocedure")?));
    }
    if let Some((parent, name)) = code.strip_prefix("submodule").and_then(group) {
        return is_name(name).then_some((Unit::Submodule(parent), name));
    }
    let block_data = named("blockdata").or((code == "blockdata").then_some(""));
    (named("program").map(|name| (Unit::Program, name)))
        .or(named("module").map(|name| (Unit::Module, name)))
        .or(block_data.map(|name| (Unit::BlockData, name)))
}

/// What follows a leading `*8` or `*(n)`, if there is one.
fn after_length(code: &str) -> &str {
    code.strip_prefix('*')
        .map_or(code, |rest| group(rest).unwrap_or_else(|| digits(rest)).1)
}

/// What follows the type that `code` starts with.
fn after_type(code: &str) -> Option<&str> {
    if let Some(rest) = after(code, TYPES) {
        return Some(group(rest).map_or_else(|| after_length(rest), |(_, rest)| rest));
    }
    if let Some(rest) = code.strip_prefix("record/") {
        return Some(rest.split_once('/')?.1);
    }
    Some(group(after(code, &["type", "class"])?)?.1)
}

/// Classifies a statement that is not a header.
pub fn classify(code: &str) -> Kind<'_> {
    if let Some(kind) = assignment(code) {
        return kind;
    }
    if let Some(rest) = name(code).and_then(|(_, rest)| rest.strip_prefix(':'))
        && !rest.starts_with(':')
    {
        return executable(rest);
    }
    structure(code)
        .or_else(|| specification(code))
        .unwrap_or_else(|| executable(code))
}

fn assignment(code: &str) -> Option<Kind<'_>> {
    let (variable, mut rest) = name(code)?;
    let dummies = group(rest)
        .filter(|(_, rest)| rest.starts_with('=') && !rest.starts_with("=>"))
        .map(|(list, _)| list.split_terminator(',').collect::<Vec<_>>())
        .filter(|dummies| dummies.iter().all(|dummy| is_name(dummy)));
    while let Some((_, next)) = group(rest).or_else(|| name(rest.strip_prefix('%')?)) {
        rest = next;
    }
    let value = rest.strip_prefix('=')?;
    // `do10i=1,5` differs from an assignment only by its comma.
    let is_loop = outer(value).any(|(_, c)| c == ',');
    (!is_loop).then_some(Kind::Assignment {
        name: variable,
        dummies,
        value,
    })
}

fn structure(code: &str) -> Option<Kind<'_>> {
    let defines_type = |rest: &str| !rest.starts_with(['(', '*']) && !rest.starts_with("is(");
    Some(match code {
        "end" => Kind::End,
        "contains" => Kind::Contains,
        _ if after(code, UNIT_ENDS).is_some() => Kind::End,
        _ if after(code, &["interface", "abstractinterface"]).is_some() => Kind::Interface,
        _ if code.starts_with("endinterface") => Kind::EndInterface,
        _ if after(code, &["endtype", "endstructure"]).is_some() => Kind::EndType,
        _ if code.starts_with("structure") => Kind::Type,
        _ if code.strip_prefix("type").is_some_and(defines_type) => Kind::Type,
        _ => return None,
    })
}

fn specification(code: &str) -> Option<Kind<'_>> {
    Some(
        if let Some(rest) = after_type(code).or_else(|| after(code, DECLARATIONS)) {
            declaration(rest, Variable::Scalar)
        } else if let Some(rest) = after(code, MENTIONS) {
            declaration(rest, Variable::Unknown)
        } else if let Some(rest) = after(code, &["external", "procedure"]) {
            declaration(
                group(rest).map_or(rest, |(_, rest)| rest),
                Variable::Procedure,
            )
        } else if let Some(rest) = after(code, &["parameter", "equivalence"]) {
            let lists = split(rest, &[',']).into_iter().filter_map(group);
            let names = lists
                .flat_map(|(list, _)| split(list, &[',']))
                .filter_map(name);
            Kind::Declaration(names.map(|(name, _)| (name, Variable::Scalar)).collect())
        } else if let Some(rest) = code.strip_prefix("use") {
            Kind::Use(use_statement(rest)?)
        } else if after(code, &["implicit", "import"]).is_some() {
            Kind::Preamble
        } else if listed(code).is_some() {
            Kind::Listing
        } else if let Some(rest) = code.strip_prefix("entry") {
            Kind::Entry(group(name(rest)?.1).map_or(Vec::new(), |(list, _)| split(list, &[','])))
        } else if code.starts_with("format(") {
            Kind::Format
        } else {
            after(code, OTHER_SPECIFICATIONS)?;
            Kind::Declaration(Vec::new())
        },
    )
}

/// The list of an INTRINSIC, PUBLIC or PRIVATE statement.
pub fn listed(code: &str) -> Option<&str> {
    let rest = after(code, &["intrinsic", "public", "private"])?;
    Some(rest.strip_prefix("::").unwrap_or(rest))
}

/// Reads the attributes and entities that follow a declaration's keyword or type.
fn declaration(rest: &str, plain: Variable) -> Kind<'_> {
    let (attributes, list) = double_colon(rest).unwrap_or(("", rest));
    let shaped = |text| {
        let (bounds, _) =
            group(text).filter(|_| text.starts_with('(') && plain != Variable::Unknown)?;
        Some(Variable::Array(
            (bounds != "..").then(|| split(bounds, &[',']).len()),
        ))
    };
    let by_attribute = |attribute| match attribute {
        "external" => Some(Variable::Procedure),
        _ => shaped(attribute.strip_prefix("dimension")?),
    };
    let plain = split(attributes, &[','])
        .into_iter()
        .find_map(by_attribute)
        .unwrap_or(plain);
    // Slashes enclose the names of COMMON blocks and the values of DATA.
    let has_slashes = attributes.is_empty() && !outer(list).any(|(_, c)| c == '=');
    let pieces = if has_slashes {
        split(list, &['/'])
    } else {
        vec![list]
    };
    let entities = pieces
        .into_iter()
        .step_by(2)
        .flat_map(|piece| split(piece, &[',']));
    let declared = entities
        .filter_map(name)
        .map(|(name, rest)| (name, shaped(after_length(rest)).unwrap_or(plain)));
    Kind::Declaration(declared.collect())
}

fn use_statement(rest: &str) -> Option<Use<'_>> {
    let (nature, rest) = double_colon(rest).unwrap_or(("", rest));
    let (module, rest) = name(rest)?;
    let only = rest.strip_prefix(",only:");
    let list = only.or(rest.strip_prefix(',')).unwrap_or(rest);
    Some(Use {
        module,
        intrinsic: nature == ",intrinsic",
        only: only.is_some(),
        list,
    })
}

fn executable(code: &str) -> Kind<'_> {
    let is_construct = |rest| group(rest).map(|(_, body)| body.is_empty());
    if let Some(rest) = code.strip_prefix("do") {
        let (label, rest) = digits(rest);
        let rest = rest.strip_prefix(',').unwrap_or(rest);
        let control = match () {
            () if rest.starts_with("concurrent(") => Control::Concurrent,
            () if outer(rest).any(|(_, c)| c == '=') => Control::Counted,
            () => Control::Other,
        };
        Kind::Do {
            until: label.parse().ok(),
            control,
        }
    } else if let Some(construct) = code.strip_prefix("forall").and_then(is_construct) {
        Kind::Forall { construct }
    } else if code.strip_prefix("where").and_then(is_construct) == Some(true) {
        Kind::WhereConstruct
    } else if after(code, &["endforall", "endwhere"]).is_some() {
        Kind::EndMasked
    } else if code.starts_with("enddo") {
        Kind::EndDo
    } else if code.starts_with("endblock") {
        Kind::EndBlock
    } else if let Some((list, _)) = after(
        code,
        &["associate", "selectcase", "selecttype", "selectrank"],
    )
    .and_then(group)
    {
        let names = split(list, &[','])
            .into_iter()
            .filter_map(|item| Some(item.split_once("=>")?.0));
        Kind::Associate {
            select: code.starts_with("select"),
            names: names.collect(),
        }
    } else if code == "block" {
        Kind::Block
    } else {
        Kind::Action
    }
}
