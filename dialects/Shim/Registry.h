// Registration, split so that flang's slow headers are compiled once.

#pragma once

namespace mlir {
class DialectRegistry;
}

namespace ccopt {

/// Adds FIR, HLFIR and the upstream dialects that flang uses.
void registerFlangDialects(mlir::DialectRegistry &);
/// Makes the upstream passes that work on FIR known by name.
void registerFlangPasses();

} // namespace ccopt
