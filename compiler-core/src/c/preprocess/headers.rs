//! The standard headers, which are part of the compiler.

macro_rules! bundle {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../../include/", $name)))),*]
    };
}

/// Each name with its text. For something that several declare, messages suggest the first.
pub const BUNDLED_HEADERS: &[(&str, &str)] = bundle! {
    "stddef.h" "stdio.h" "stdlib.h" "string.h" "math.h" "ctype.h" "stdint.h" "limits.h" "time.h"
    "alloca.h" "assert.h" "complex.h" "errno.h" "fenv.h" "float.h" "inttypes.h" "iso646.h"
    "locale.h" "malloc.h" "memory.h" "pthread.h" "setjmp.h" "signal.h" "stdalign.h" "stdarg.h"
    "stdatomic.h" "stdbool.h" "stdnoreturn.h" "strings.h" "sys/time.h" "sys/types.h" "tgmath.h"
    "threads.h" "uchar.h" "unistd.h" "wchar.h" "wctype.h"
};

pub fn text(name: &str) -> Option<&'static str> {
    BUNDLED_HEADERS.iter().find(|&&(bundled, _)| bundled == name).map(|&(_, text)| text)
}
