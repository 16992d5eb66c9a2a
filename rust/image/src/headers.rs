//! The C headers that kernels include and NVRTC does not have.

macro_rules! headers {
    ($($file:literal: $($name:literal)+,)+) => {
        &[$($(($name, include_str!(concat!("../include/", $file))),)+)+]
    };
}

/// Each header's name and text. They add to what NVRTC has built in, which the simulator's prelude
/// has too. They must be sought last, so that a user's own header of the same name is taken.
pub const C_HEADERS: &[(&str, &str)] = headers! {
    "assert.h": "assert.h" "cassert",
    "float.h": "float.h" "cfloat",
    "inttypes.h": "inttypes.h" "cinttypes",
    "limits.h": "limits.h" "climits",
    "math.h": "math.h" "cmath",
    "stddef.h": "stddef.h" "cstddef",
    "stdint.h": "stdint.h" "cstdint",
    "stdio.h": "stdio.h" "cstdio",
    "stdlib.h": "stdlib.h" "cstdlib",
    "string.h": "string.h" "cstring",
    "built_in.h": "stdbool.h" "cstdbool",
    "built_in.h": "cuda.h" "cuda_runtime.h" "device_launch_parameters.h",
};
