//! Reads what the `.td` files say of ops, attributes, enums and passes.

use heck::{ToSnakeCase, ToUpperCamelCase};
use std::collections::BTreeMap;
use tblgen::record::Record;
use tblgen::{RecordKeeper, TableGenParser};

/// How many values an operand stands for, by its name in `src/ir/view.rs`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arity {
    One,
    Optional,
    Many,
}

#[derive(Clone, PartialEq)]
pub struct Attribute {
    pub name: String,
    /// The type in `src/ir/key.rs`, or the enum, that converts its value.
    pub codec: String,
    pub is_optional: bool,
}

/// An op, or a family of them.
#[derive(Clone, Default)]
pub struct Op {
    pub dialect: String,
    /// Without the dialect.
    pub name: String,
    pub summary: String,
    pub operands: Vec<(String, Arity)>,
    pub has_segments: bool,
    /// For a family, the names that its members give to one operand. The first is its own.
    pub synonyms: Vec<Vec<String>>,
    pub attributes: Vec<Attribute>,
    pub regions: Vec<String>,
}

impl Op {
    pub fn full_name(&self) -> String {
        format!("{}.{}", self.dialect, self.name)
    }
}

pub struct Family {
    pub view: Op,
    pub members: Vec<String>,
}

/// A discardable attribute.
pub struct Mark {
    pub dialect: String,
    pub attribute: Attribute,
    pub summary: String,
    /// What its value must be, in words.
    pub constraint: String,
    /// The ops that may have it. If there is none, all may.
    pub ops: Vec<String>,
}

pub enum Cases {
    Words(Vec<String>),
    Numbers(Vec<(String, i64)>),
}

pub struct Enum {
    pub dialect: String,
    /// A path, if another crate defines the enum.
    pub name: String,
    pub cases: Cases,
}

pub struct Pass {
    pub name: String,
    pub summary: String,
    /// The name and the help of each.
    pub options: Vec<(String, String)>,
}

#[derive(Default)]
pub struct Ods {
    pub ops: Vec<Op>,
    pub families: Vec<Family>,
    pub marks: Vec<Mark>,
    /// By the path under which views refer to them.
    pub enums: BTreeMap<String, Enum>,
    pub passes: Vec<Pass>,
}

fn parse(file: &str, includes: &[&str]) -> RecordKeeper<'static> {
    let parser = (includes.iter()).fold(TableGenParser::new(), |p, at| p.add_include_directory(at));
    let parsed = parser.add_source_file(file).parse();
    parsed.unwrap_or_else(|error| panic!("{file}: {error}"))
}

fn text(record: Record, field: &str) -> String {
    record.str_value(field).unwrap_or_default().trim().into()
}

fn texts(record: Record, field: &str) -> Vec<String> {
    let all = record.list_of_strings_value(field).expect("a list");
    all.into_iter().map(str::to_owned).collect()
}

fn named<'a>(record: Record<'a>, field: &str) -> Vec<(String, Record<'a>)> {
    let item = |(name, value): (Option<&str>, tblgen::TypedInit<'a>)| {
        let item: Record = value.as_def().expect("a record").into();
        let inner = item.optional_def_value("constraint");
        let inner = inner.filter(|_| item.subclass_of("OpVariable"));
        (name.unwrap_or_default().to_owned(), inner.unwrap_or(item))
    };
    let dag = record.dag_value(field).expect("a list of arguments");
    let all = (0..dag.num_args()).map(|at| (dag.name(at), dag.get(at).expect("it is in range")));
    all.map(item).collect()
}

/// The module of Rust that holds a dialect. `ir::llvm` is LLVM's own IR.
pub fn module(dialect: &str) -> &str {
    match dialect {
        "llvm" => "llvmir",
        other => other,
    }
}

impl Ods {
    pub fn read(includes: &[&str]) -> Self {
        let mut ods = Self::default();
        let views = parse("Views.td", includes);
        // Upstream dialects reuse the names of records, so each file is parsed alone.
        for source in views.all_derived_definitions("Source") {
            ods.add(&parse(&text(source, "file"), includes), source);
        }
        ods.ops.sort_by_key(Op::full_name);
        ods.add_marks(&views);
        for family in views.all_derived_definitions("Family") {
            ods.add_family(family);
        }
        let passes = parse("Passes.td", includes);
        ods.passes = (passes.all_derived_definitions("PassBase").map(pass)).collect();
        ods
    }

    fn add(&mut self, records: &RecordKeeper, source: Record) {
        let (dialect, only) = (text(source, "dialect"), texts(source, "only"));
        for record in records.all_derived_definitions("Op") {
            let name = text(record, "opName");
            let home = record.def_value("opDialect").expect("an op has a dialect");
            if text(home, "name") == dialect && (only.is_empty() || only.contains(&name)) {
                let op = self.op(&dialect, name, record);
                self.ops.push(op);
            }
        }
        for name in texts(source, "enums") {
            self.codec(&dialect, records.def(&name).expect("the enum exists"));
        }
        self.add_marks(records);
    }

    fn op(&mut self, dialect: &str, name: String, record: Record) -> Op {
        let traits = record.list_of_defs_value("traits").expect("a list");
        let regions = named(record, "regions").into_iter();
        let mut op = Op {
            dialect: dialect.to_owned(),
            name,
            summary: text(record, "summary"),
            has_segments: (traits.iter()).any(|t| t.name() == Ok("AttrSizedOperandSegments")),
            regions: regions.map(|region| region.0).collect(),
            ..Op::default()
        };
        for (name, argument) in named(record, "arguments") {
            if argument.subclass_of("Attr") {
                op.attributes.push(Attribute {
                    name,
                    codec: self.codec(dialect, argument),
                    is_optional: argument.bit_value("isOptional") == Ok(true)
                        || !text(argument, "defaultValue").is_empty(),
                });
            } else if argument.subclass_of("Variadic") {
                op.operands.push((name, Arity::Many));
            } else if argument.subclass_of("Optional") {
                op.operands.push((name, Arity::Optional));
            } else if argument.subclass_of("TypeConstraint") {
                op.operands.push((name, Arity::One));
            }
        }
        op
    }

    fn add_marks(&mut self, records: &RecordKeeper) {
        for record in records.all_derived_definitions_if_defined("Mark") {
            let name = text(record, "name");
            if self.marks.iter().any(|mark| mark.attribute.name == name) {
                continue;
            }
            let dialect = name.split('.').next().unwrap_or_default().to_owned();
            let value = record.def_value("value").expect("a mark has a value");
            let codec = self.codec(&dialect, value);
            self.marks.push(Mark {
                dialect,
                attribute: Attribute {
                    name,
                    codec,
                    is_optional: true,
                },
                summary: text(record, "summary"),
                constraint: text(value, "summary"),
                ops: texts(record, "ops"),
            });
        }
    }

    /// A family has each operand and attribute on whose type its members agree. It is optional
    /// unless all of them require it.
    fn add_family(&mut self, record: Record) {
        let members = texts(record, "members");
        let find = |name: &String| {
            let op = self.ops.iter().find(|op| op.full_name() == *name);
            op.unwrap_or_else(|| panic!("Views.td: there is no op {name}"))
        };
        let ops: Vec<_> = members.iter().map(find).collect();
        let lists = record.list_init_value("synonyms").expect("a list").iter();
        let words = |list: tblgen::TypedInit| {
            let words = list.as_list().expect("a list").iter();
            words
                .map(|word| String::try_from(word).expect("a name"))
                .collect()
        };
        let synonyms: Vec<Vec<_>> = lists.map(words).collect();
        let mut view = Op {
            synonyms: synonyms.clone(),
            dialect: text(record, "module"),
            name: record.name().expect("a family has a name").to_snake_case(),
            summary: text(record, "summary"),
            ..Op::default()
        };
        let (mut operands, mut attributes) = (BTreeMap::new(), BTreeMap::new());
        for op in &ops {
            for (name, arity) in &op.operands {
                let list = synonyms.iter().find(|list| list.contains(name));
                let name = list.map_or(name, |list| &list[0]);
                operands.entry(name).or_insert(vec![]).push(*arity);
            }
            for a in &op.attributes {
                attributes.entry(&a.name).or_insert(vec![]).push(a);
            }
        }
        for (name, all) in operands {
            let arity = match all.contains(&Arity::Many) {
                true if all.iter().any(|&arity| arity != Arity::Many) => continue,
                true => Arity::Many,
                false if all == vec![Arity::One; ops.len()] => Arity::One,
                false => Arity::Optional,
            };
            view.operands.push((name.clone(), arity));
        }
        for all in attributes.into_values() {
            let is_operand = view.operands.iter().any(|o| o.0 == all[0].name);
            if all.iter().all(|a| a.codec == all[0].codec) && !is_operand {
                view.attributes.push(Attribute {
                    is_optional: all.len() < ops.len() || all.iter().any(|a| a.is_optional),
                    ..all[0].clone()
                });
            }
        }
        self.families.push(Family { view, members });
    }

    /// Names the codec of an attribute constraint, and notes the enum that it may be.
    fn codec(&mut self, dialect: &str, mut attribute: Record) -> String {
        loop {
            match attribute.name().unwrap_or_default() {
                "RangesAttr" => return "key::Ranges".into(),
                "NamesAttr" => return "key::Names".into(),
                "PositiveAttr" => return "key::Positive".into(),
                "I64Attr" => return "key::Integer".into(),
                "I1Attr" | "BoolAttr" => return "key::Boolean".into(),
                _ => {}
            }
            match attribute.optional_def_value("baseAttr") {
                Some(base) if !attribute.subclass_of("EnumInfo") => attribute = base,
                _ => break,
            }
        }
        if let Some(found) = enumeration(dialect, attribute) {
            let path = match found.name.contains("::") {
                true => found.name.clone(),
                false => format!("{}::{}", module(&found.dialect), found.name),
            };
            self.enums.insert(path.clone(), found);
            return path;
        }
        let storage = text(attribute, "storageType");
        let codec = match storage.rsplit("::").next().unwrap_or_default() {
            "UnitAttr" => "Unit",
            "IntegerAttr" => "OtherInteger",
            "StringAttr" => "Text",
            "SymbolRefAttr" | "FlatSymbolRefAttr" => "Symbol",
            "TypeAttr" => "OfType",
            "DenseI64ArrayAttr" => "Integers",
            "DenseBoolArrayAttr" => "Booleans",
            "AffineMapAttr" => "Subscripts",
            _ => "Any",
        };
        format!("key::{codec}")
    }
}

fn enumeration(dialect: &str, record: Record) -> Option<Enum> {
    if record.subclass_of("Keyword") {
        let (name, foreign) = (record.name().ok()?, text(record, "rustEnum"));
        let (dialect, name) = name.split_once('_').expect("a keyword is Dialect_Name");
        return Some(Enum {
            dialect: dialect.to_lowercase(),
            name: Some(foreign)
                .filter(|path| !path.is_empty())
                .unwrap_or(name.into()),
            cases: Cases::Words(texts(record, "cases")),
        });
    }
    let case = |case: Record| {
        let number = case.int_value("value").expect("a case has a number");
        (text(case, "symbol").to_upper_camel_case(), number)
    };
    let cases = record.list_of_defs_value("enumerants").ok()?;
    Some(Enum {
        dialect: dialect.to_owned(),
        name: text(record, "className"),
        cases: Cases::Numbers(cases.into_iter().map(case).collect()),
    })
}

fn pass(record: Record) -> Pass {
    let options = record.list_of_defs_value("options").expect("a list");
    let option = |option| (text(option, "argument"), text(option, "description"));
    Pass {
        name: text(record, "argument"),
        summary: text(record, "summary"),
        options: options.into_iter().map(option).collect(),
    }
}
