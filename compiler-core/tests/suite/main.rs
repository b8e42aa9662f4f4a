//! The integration tests, in one binary so that they cost one link.

mod headers;
