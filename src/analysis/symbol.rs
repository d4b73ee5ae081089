//! The names that flang gives to variables and procedures.
//!
//! After `_Q` come the scopes and then the entity, each as an upper-case tag and a name in lower
//! case. See flang's `docs/BijectiveInternalNameUniquing.md`.

/// The main program.
pub(crate) const MAIN: &str = "_QQmain";

/// The start of the name of a procedure that ccopt adds to copy whole arrays.
pub(crate) const TRANSFER: &str = "ccopt.transfer.";
/// The name of the mapping of a copy from which rank 0 prints.
pub(crate) const FOR_OUTPUT: &str = "a part for output";

/// The modules that come with flang.
const INTRINSIC_MODULES: [&str; 9] = [
    "ieee_arithmetic",
    "ieee_exceptions",
    "ieee_features",
    "iso_c_binding",
    "iso_fortran_env",
    "iso_fortran_env_impl",
    "__fortran_builtins",
    "__fortran_ieee_exceptions",
    "__fortran_type_info",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Variable,
    Constant,
    Procedure,
    /// A type, a namelist group, a table or a literal.
    Other,
    /// The name is not mangled: a binding label, a COMMON block, or one of ccopt's.
    Plain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Symbol<'a> {
    pub kind: Kind,
    pub module: Option<&'a str>,
    /// Whether a procedure or the main program declares it.
    pub is_local: bool,
    /// As in the source. flang's own variables have a name that starts with a dot.
    pub name: &'a str,
}

impl<'a> Symbol<'a> {
    pub(crate) fn of(mangled: &'a str) -> Self {
        let mut symbol = Self {
            kind: Kind::Plain,
            module: None,
            is_local: false,
            name: mangled,
        };
        let Some(mut rest) = mangled.strip_prefix("_Q") else {
            return symbol;
        };
        while let Some(tag @ ('M' | 'S' | 'F' | 'B')) = rest.chars().next() {
            let end = rest[1..]
                .find(char::is_uppercase)
                .map_or(rest.len(), |at| at + 1);
            match tag {
                'M' => symbol.module = Some(&rest[1..end]),
                'F' => symbol.is_local = true,
                _ => {}
            }
            rest = &rest[end..];
        }
        let name = rest.trim_start_matches(char::is_uppercase);
        symbol.kind = match &rest[..rest.len() - name.len()] {
            "E" => Kind::Variable,
            "EC" => Kind::Constant,
            "P" => Kind::Procedure,
            _ => Kind::Other,
        };
        // ccopt tells the copies of a symbol apart by what follows a dot.
        let own = name.split('.').next().filter(|own| !own.is_empty());
        symbol.name = own.unwrap_or(name);
        symbol
    }

    /// The symbol of a function or a global.
    pub(crate) fn of_op(op: crate::ir::Op) -> Self {
        Self::of(op.symbol_name().unwrap_or_default())
    }

    /// Whether the user declared this variable.
    pub(crate) fn is_users_variable(self) -> bool {
        self.kind == Kind::Variable && !self.name.starts_with('.')
    }

    /// The name of an external procedure without a binding label.
    pub(crate) fn external(self) -> Option<&'a str> {
        (self.kind == Kind::Procedure && self.module.is_none() && !self.is_local)
            .then_some(self.name)
    }

    pub(crate) fn is_intrinsic(self) -> bool {
        self.module
            .is_some_and(|module| INTRINSIC_MODULES.contains(&module))
    }
}

#[cfg(test)]
mod tests {
    use super::{Kind::*, Symbol};

    #[test]
    fn scopes_and_entities_are_told_apart() {
        for (mangled, kind, module, is_local, name) in [
            ("_QFEa", Variable, None, true, "a"),
            (
                "_QMmod_1SsubFhostFinnerB2ECpi",
                Constant,
                Some("mod_1"),
                true,
                "pi",
            ),
            ("_QMgridE.s.cell", Variable, Some("grid"), false, ".s.cell"),
            ("_QPsolve.0r2", Procedure, None, false, "solve"),
            ("_QFPinner", Procedure, None, true, "inner"),
            ("_QMmTcell", Other, Some("m"), false, "cell"),
            ("_QQmain", Other, None, false, "main"),
            ("Plan_Dft", Plain, None, false, "Plan_Dft"),
        ] {
            assert_eq!(
                Symbol::of(mangled),
                Symbol {
                    kind,
                    module,
                    is_local,
                    name
                }
            );
        }
    }

    #[test]
    fn a_module_is_intrinsic_by_its_whole_name() {
        assert!(Symbol::of("_QMiso_c_bindingPc_f_procpointer").is_intrinsic());
        assert!(!Symbol::of("_QMiso_surfacePlevel").is_intrinsic());
    }
}
