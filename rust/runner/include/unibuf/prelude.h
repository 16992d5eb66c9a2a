// What CUDA C has without any #include.
#pragma once
#pragma GCC system_header

#include "hooks.h"
#include "keywords.h"
#include "language.h"
#include "vectors.h"
#include "threads.h"
#include "bits.h"
#include "warps.h"
#include "atomics.h"
#include "loads.h"
#include "integers.h"
#include "packed.h"
#include "maths.h"
#include "special_functions.h"
#include "rounding.h"
#include "runtime_types.h"
#include "textures.h"
#include "uncovered.h"
// Last, since it takes the keyword asm away.
#include "inline_ptx.h"
