//! The symbols through which compiled Toy reaches the outside world. The C shim defines them for
//! native programs, and the guest library for the emulator.

/// `long print_int(long n)`: writes `n` and a newline, and returns 0.
pub const PRINT_INT: &str = "print_int";
/// `long read_int(void)`: the next integer on stdin, or a message and exit status 1.
pub const READ_INT: &str = "read_int";
/// `long exit_program(long status)`: ends the program with `status` modulo 256.
pub const EXIT_PROGRAM: &str = "exit_program";

pub const SYMBOLS: [&str; 3] = [PRINT_INT, READ_INT, EXIT_PROGRAM];
