//! `--find-mapped`: marks each declaration with what the whole program says of its variable.

use super::families::{self, components};
use super::setbacks::Setbacks;
use super::storage::allocation;
use super::{mapped, obstacles};
use crate::analysis::mapping::Format;
use crate::analysis::memory;
use crate::analysis::variable::{identity, is_in_interface};
use crate::ir::{Builder, Op, Result, hlfir, hpf};
use crate::passes::directives;
use indexmap::IndexMap;
use std::collections::HashSet;

pub(in crate::passes) fn run(module: Op) -> Result<()> {
    let (mut subjects, mut remapped, mut alignments) =
        (IndexMap::new(), HashSet::new(), Vec::new());
    let directives = module.all::<hpf::Directive>();
    for directive in directives.filter(|op| op.maps()) {
        let name = |variable, template: Option<&str>| match variable {
            Some(variable) => directive.declaration(variable).map(identity),
            None => Ok(format!("#{}", template.unwrap_or_default())),
        };
        let subject = name(directive.variable(), directive.name())?;
        if directive.is(hpf::DirectiveAlign) {
            let target = name(directive.target(), directive.target_name())?;
            alignments.push((subject.clone(), target));
        }
        remapped.extend(directive.executable().then(|| subject.clone()));
        subjects.entry(subject).or_insert(directive);
    }
    if subjects.is_empty() {
        return Ok(());
    }
    // What is aligned with something that moves, moves too.
    while let Some((alignee, _)) = (alignments.iter())
        .find(|(own, target)| remapped.contains(target) && !remapped.contains(own))
    {
        remapped.insert(alignee.clone());
    }
    components::declare_all(module);
    // Through a dummy, an ALLOCATE statement may name anything.
    let descriptors = module.walk().filter_map(allocation::allocated_by);
    let allocated: HashSet<_> = descriptors
        .filter_map(mapped::holder)
        .map(|declare| {
            (declare.has(hpf::COMPONENT) || !is_in_interface(declare)).then(|| identity(declare))
        })
        .collect();
    for declare in module.all::<hlfir::Declare>() {
        if let Some((name, _)) = subjects.get_key_value(&identity(declare)) {
            let is_allocated = allocated.contains(&None) || allocated.contains(&Some(name.clone()));
            declare.set(hpf::MAPPED, name);
            declare.put(hpf::REMAPPED, remapped.contains(name).then_some(()));
            declare.put(hpf::ALLOCATED, is_allocated.then_some(()));
        }
    }
    for members in families::of(module, false).into_values() {
        let directed = members
            .iter()
            .find_map(|op| subjects.get_key_value(op.get(hpf::MAPPED)?));
        let Some((name, &directive)) = directed else {
            continue;
        };
        let is_moved = members.iter().any(|op| op.has(hpf::REMAPPED));
        for member in members {
            if !member.has(hpf::MAPPED) {
                follow(directive, member);
            }
            member.set(hpf::MAPPED, name);
            member.set(hpf::FAMILY, name);
            member.put(hpf::REMAPPED, is_moved.then_some(()));
        }
    }
    components::undeclare(module, |op| !op.has(hpf::MAPPED));
    if mapped::is_marked_in(module) {
        let mut setbacks = Setbacks::default();
        obstacles::of_declarations(module, &mut setbacks);
        setbacks.record(module);
    }
    Ok(())
}

/// Gives a member of a family the directive of another. Where that is out of reach, the last
/// dimension is dealt out in blocks.
fn follow(directive: hpf::Directive, member: hlfir::Declare) {
    let (variable, rank) = (member.result(), member.result().ty().rank());
    let is_near = directive.block() == member.block() && !member.has(hpf::COMPONENT);
    let b = Builder::after(if is_near && member.is_before(directive) {
        *directive
    } else {
        *member
    });
    let own = directive.name().unwrap_or_default();
    let name = format!("{}{}", memory::name(variable), directives::number_in(own));
    let is_portable = directive.is(hpf::DirectiveDistribute)
        && directive.onto().is_none()
        && directive.symbols().is_empty();
    if (is_near || is_portable) && !directive.executable() {
        let copy = b.copy(directive);
        directive
            .variable()
            .inspect(|old| old.replace_in(*copy, variable));
        copy.set(hpf::Directive::NAME, &name);
    } else {
        let mut formats = vec![(Format::Collapsed, 1.into()); rank];
        formats[rank - 1].0 = Format::Block;
        directives::distribute(b, &name, &formats)
            .variable(variable)
            .build();
    }
}
