#pragma once

#include "Hpf/Hpf.h"

#include "CommDialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "CommAttrs.h.inc"
#define GET_TYPEDEF_CLASSES
#include "CommTypes.h.inc"
#define GET_OP_CLASSES
#include "CommOps.h.inc"
