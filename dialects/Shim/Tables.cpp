// The attributes that are tables of integers, for Rust.

#include "Shim/Shim.h"

#include "Phase/Phase.h"
#include "mlir/CAPI/IR.h"

using namespace mlir;
using shim::Table;
using namespace ccopt;

template <typename Attr> static ArrayRef<int64_t> numbersOf(Attribute attribute, bool *found) {
  auto table = dyn_cast<Attr>(attribute);
  *found = bool(table);
  return table ? table.getNumbers() : ArrayRef<int64_t>();
}

/// Calls `use` with a null attribute of the class that `table` names.
template <typename Use> static auto withClass(Table table, Use use) {
  switch (table) {
  case Table::Pattern:
    return use(comm::PatternAttr());
  case Table::Slots:
    return use(phase::SlotsAttr());
  case Table::Timetable:
    return use(phase::TimetableAttr());
  case Table::Forwarding:
    return use(phase::ForwardingAttr());
  default:
    return use(phase::CrosspointsAttr());
  }
}

MlirAttribute shim::ccoptTableGet(MlirContext context, Table table, const int64_t *numbers, size_t length) {
  return withClass(table, [&](auto null) {
    return wrap(Attribute(decltype(null)::get(unwrap(context), ArrayRef(numbers, length))));
  });
}

bool shim::ccoptTableNumbers(MlirAttribute attribute, Table table, const int64_t **numbers, size_t *length) {
  bool found;
  auto all = withClass(table, [&](auto null) { return numbersOf<decltype(null)>(unwrap(attribute), &found); });
  *numbers = all.data();
  *length = all.size();
  return found;
}
