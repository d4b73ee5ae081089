#pragma once

#include "Comm/Comm.h"

#include "PhaseDialect.h.inc"
#define GET_OP_CLASSES
#include "PhaseOps.h.inc"
