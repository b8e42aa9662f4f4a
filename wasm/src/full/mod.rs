//! What only the full module has.

mod batch;
mod debugger;
mod files;
mod instruction;
mod report;
mod stages;
