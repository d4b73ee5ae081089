//! `--find-mapped`: marks each declaration with what the whole program says of its variable.

use super::setbacks::Setbacks;
use super::storage::allocation;
use super::{mapped, obstacles};
use crate::analysis::memory;
use crate::analysis::variable::{identity, is_in_interface};
use crate::ir::{Op, Result, hlfir, hpf};
use std::collections::HashSet;

pub(in crate::passes) fn run(module: Op) -> Result<()> {
    let (mut subjects, mut remapped, mut alignments) = (HashSet::new(), HashSet::new(), Vec::new());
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
        subjects.insert(subject);
    }
    // What is aligned with something that moves, moves too.
    while let Some((alignee, _)) = (alignments.iter())
        .find(|(own, target)| remapped.contains(target) && !remapped.contains(own))
    {
        remapped.insert(alignee.clone());
    }
    // Through a dummy, an ALLOCATE statement may name anything.
    let descriptors = module.walk().filter_map(allocation::allocated_by);
    let allocated: HashSet<_> = descriptors
        .filter_map(|descriptor| memory::root(descriptor).def_as())
        .map(|declare| (!is_in_interface(declare)).then(|| identity(declare)))
        .collect();
    for declare in module.all::<hlfir::Declare>() {
        if let Some(name) = subjects.get(&identity(declare)) {
            let is_allocated = allocated.contains(&None) || allocated.contains(&Some(name.clone()));
            declare.set(hpf::MAPPED, name);
            declare.put(hpf::REMAPPED, remapped.contains(name).then_some(()));
            declare.put(hpf::ALLOCATED, is_allocated.then_some(()));
        }
    }
    if mapped::is_marked_in(module) {
        let mut setbacks = Setbacks::default();
        obstacles::of_declarations(module, &mut setbacks);
        setbacks.record(module);
    }
    Ok(())
}
