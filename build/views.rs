//! Writes the typed views and builders that `src/ir/view.rs` describes, and the list of passes.

use crate::ods::{Arity, Attribute, Cases, Enum, Mark, Ods, Op, module};
use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use std::collections::BTreeMap;

/// Keywords of Rust, and methods of `Op` and `Draft` that an accessor must not hide.
const TAKEN: &str = "abstract box else for if in ref type where yield \
    all block body build error function location module next parent result results to";

fn method(name: &str) -> String {
    let name = name.to_snake_case();
    match TAKEN.split_whitespace().any(|taken| taken == name) {
        true => name + "_",
        false => name,
    }
}

fn join(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().collect::<Vec<_>>().join("\n")
}

/// `fir::DoLoop` for `fir.do_loop`.
fn path(name: &str) -> String {
    let (dialect, name) = name.split_once('.').expect("an op has a dialect");
    format!("{}::{}", module(dialect), name.to_upper_camel_case())
}

pub fn views(ods: &Ods) -> String {
    let mut modules: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    let mut add = |dialect, text| modules.entry(module(dialect)).or_default().push(text);
    for (number, op) in ods.ops.iter().enumerate() {
        let ty = op.name.to_upper_camel_case();
        add(&op.dialect, view(op, &[op.full_name()]));
        add(
            &op.dialect,
            format!(
                "pub(crate) const {ty}: Code = Code({number});
                 impl Single for {ty} {{ const CODE: Code = {ty}; }}"
            ),
        );
    }
    for family in &ods.families {
        add(&family.view.dialect, view(&family.view, &family.members));
    }
    for found in ods.enums.values() {
        add(&found.dialect, enumeration(found));
    }
    for mark in &ods.marks {
        let (Attribute { name, codec, .. }, summary) = (&mark.attribute, &mark.summary);
        let constant = name[mark.dialect.len()..].to_shouty_snake_case();
        let text = format!(
            "#[doc = {summary:?}] pub(crate) const {constant}: Key<{codec}> = Key::new({name:?});"
        );
        add(&mark.dialect, text);
    }
    let modules = modules
        .into_iter()
        .map(|(name, items)| format!("pub(crate) mod {name} {{ use super::*;\n{}}}", join(items)));
    let tables = [
        format!(
            "pub(super) static LAYOUTS: &[Layout] = &[{}];",
            join(ods.ops.iter().map(layout))
        ),
        format!(
            "pub(super) static MARKS: &[Declared] = &[{}];",
            join(ods.marks.iter().map(declared))
        ),
        any_view(&ods.ops),
    ];
    join(modules.chain(tables))
}

fn layout(op: &Op) -> String {
    let operand = |(name, arity): &(String, Arity)| format!("({name:?}, Arity::{arity:?}),");
    format!(
        "Layout {{ name: {:?}, operands: &[{}], has_segments: {}, regions: {} }},",
        op.full_name(),
        op.operands.iter().map(operand).collect::<String>(),
        op.has_segments,
        op.regions.len()
    )
}

fn declared(mark: &Mark) -> String {
    let (Attribute { name, codec, .. }, constraint) = (&mark.attribute, &mark.constraint);
    let ops: String = mark.ops.iter().map(|op| path(op) + ",").collect();
    format!(
        "Declared {{ name: {name:?}, constraint: {constraint:?}, ops: &[{ops}], \
         accepts: |value| <{codec}>::read(value).is_some() }},"
    )
}

fn any_view(ops: &[Op]) -> String {
    let variant = |op: &Op| op.full_name().to_upper_camel_case();
    let case = |op: &Op| format!("{}({}),", variant(op), path(&op.full_name()));
    let arm = |op: &Op| {
        let path = path(&op.full_name());
        format!("{path} => Is::{}({path} {{ op: self }}),", variant(op))
    };
    format!(
        "#[derive(Clone, Copy)] pub(crate) enum Is {{ {} Other }}
         impl Op {{
             /// The op as its own type, to match on.
             pub(crate) fn view(self) -> Is {{ match self.code() {{ {} _ => Is::Other }} }}
         }}",
        join(ops.iter().map(case)),
        join(ops.iter().map(arm))
    )
}

fn view(op: &Op, members: &[String]) -> String {
    let (ty, summary) = (op.name.to_upper_camel_case(), &op.summary);
    let (mut getters, mut setters) = (Vec::new(), Vec::new());
    for (position, (name, arity)) in op.operands.iter().enumerate() {
        let (get, stem) = (method(name), name.to_snake_case());
        let names = op.synonyms.iter().find(|list| list[0] == *name);
        let names = format!("&{:?}", names.unwrap_or(&vec![name.clone()]));
        let at = match members.len() {
            1 => format!("Some({position})"),
            _ => format!("self.op.code().position({names})"),
        };
        let (ty, given, values) = match arity {
            Arity::One => ("Value", "Value", "&[value]"),
            Arity::Optional => (
                "Option<Value>",
                "impl Into<Option<Value>>",
                "value.into().as_slice()",
            ),
            Arity::Many => ("Vec<Value>", "&[Value]", "value"),
        };
        let (find, read) = match arity {
            Arity::One => ("one", "value()"),
            Arity::Optional => ("optional", "map(Use::value)"),
            Arity::Many => ("many", "into_iter().map(Use::value).collect()"),
        };
        let uses = ty.replace("Value", "Use");
        getters.push(format!(
            "pub(crate) fn {stem}_use(self) -> {uses} {{ self.op.{find}({at}) }}
             pub(crate) fn {get}(self) -> {ty} {{ self.{stem}_use().{read} }}"
        ));
        setters.push(format!(
            "pub(crate) fn {get}(self, value: {given}) -> Self {{ self.fill({names}, {values}) }}"
        ));
    }
    for attribute in &op.attributes {
        let (getter, setter) = accessors(&ty, attribute);
        getters.push(getter);
        setters.push(setter);
    }
    for (position, name) in op.regions.iter().enumerate() {
        let name = name.to_snake_case();
        let suffix = if name.ends_with("region") {
            ""
        } else {
            "_region"
        };
        getters.push(format!(
            "pub(crate) fn {name}{suffix}(self) -> Region {{ self.op.regions()[{position}] }}"
        ));
    }
    let codes: Vec<_> = members.iter().map(|name| path(name)).collect();
    format!(
        "view!(#[doc = {summary:?}] {ty}, {});\nimpl {ty} {{\n{}}}\nimpl Draft<{ty}> {{\n{}}}",
        codes.join(" | "),
        join(getters),
        join(setters)
    )
}

/// The methods of the view, and that of its builder.
fn accessors(view: &str, attribute: &Attribute) -> (String, String) {
    let Attribute { name, codec, .. } = attribute;
    let (get, key) = (method(name), name.to_shouty_snake_case());
    let read = format!("<{codec} as Codec>::Read");
    let written = format!("<{codec} as Codec>::Written<'a>");
    let is_list = matches!(codec.as_str(), "key::Integers" | "key::Booleans");
    let (ty, body, given) = match codec.as_str() {
        "key::Unit" => ("bool".into(), "has(KEY)", "bool".into()),
        "key::Ranges" | "key::Subscripts" if !attribute.is_optional => {
            (format!("Expressions<{codec}>"), "expressions(KEY)", written)
        }
        _ if is_list => (read, "get(KEY).unwrap_or_default()", written),
        _ if attribute.is_optional => (
            format!("Option<{read}>"),
            "get(KEY)",
            format!("impl Into<Option<{written}>>"),
        ),
        _ => (read, "required(KEY)", written),
    };
    let value = match codec.as_str() {
        "key::Unit" => "value.then_some(())",
        _ => "value.into()",
    };
    let body = body.replace("KEY", &format!("Self::{key}"));
    let getter = format!(
        "pub(crate) const {key}: Key<{codec}> = Key::new({name:?});
         pub(crate) fn {get}(self) -> {ty} {{ self.op.{body} }}
         pub(crate) fn set_{}<'a>(self, value: {given}) {{ self.op.put(Self::{key}, {value}) }}",
        name.to_snake_case()
    );
    let setter = format!(
        "pub(crate) fn {get}<'a>(self, value: {given}) -> Self {{ self.with({view}::{key}, {value}) }}"
    );
    (getter, setter)
}

fn enumeration(Enum { name, cases, .. }: &Enum) -> String {
    let (codec, cases): (_, Vec<_>) = match cases {
        Cases::Words(words) => {
            let case = |word: &String| format!("{} = {word:?},", word.to_upper_camel_case());
            ("keywords", words.iter().map(case).collect())
        }
        Cases::Numbers(numbers) => {
            let case = |(case, number): &(String, i64)| format!("{case} = {number},");
            ("numbered", numbers.iter().map(case).collect())
        }
    };
    match name.contains("::") {
        true => format!("{codec}!(impl {name} {{ {} }});", cases.concat()),
        false => format!("{codec}!(enum {name} {{ {} }});", cases.concat()),
    }
}

/// A constant for each pass of `Passes.td`.
pub fn passes(ods: &Ods) -> String {
    join(ods.passes.iter().map(|pass| {
        format!(
            "pub(crate) const {}: Definition = \
             Definition {{ name: {:?}, summary: {:?}, options: &{:?} }};",
            pass.name.to_shouty_snake_case(),
            pass.name,
            pass.summary,
            pass.options
        )
    }))
}
