//! The integration tests, in one binary so that they cost one link.

mod c;
mod c_library;
mod emulator;
mod headers;
