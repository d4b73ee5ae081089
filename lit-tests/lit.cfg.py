# `cargo test --test lit` runs these tests, and gives the parameters. See tests/lit.rs.
# lit defines `config` and `lit_config`.
# ruff: noqa: F821

import os

import lit.formats

config.name = "ccopt"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".f", ".F", ".f90", ".F90", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = lit_config.params["scratch"]

# The RUN lines name ccopt's tools, flang, FileCheck, not and split-file without a directory.
config.environment["PATH"] = os.pathsep.join(
    [lit_config.params["tools"], lit_config.params["llvm"], config.environment["PATH"]]
)
config.substitutions.append(
    ("%examples", os.path.join(config.test_source_root, "..", "examples"))
)
config.substitutions.append(
    ("%emit-hlfir", "flang -fc1 -emit-hlfir -mmlir -mlir-print-debuginfo")
)
config.substitutions.append(
    ("%show", "%python " + os.path.join(config.test_source_root, "example.py"))
)
config.substitutions.append(
    ("%jax", os.path.join(config.test_source_root, "../target/jax/bin/python3 -B"))
)
# Debian's Python is the one that has SciPy and Selenium.
config.substitutions.append(("%python", "/usr/bin/python3 -B"))

config.environment.update(
    OMPI_ALLOW_RUN_AS_ROOT="1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
    OMPI_MCA_btl="self,vader",
    OMPI_MCA_oob_tcp_if_include="lo",
    OMPI_MCA_rmaps_base_oversubscribe="1",
)
