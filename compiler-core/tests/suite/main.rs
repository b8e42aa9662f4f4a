//! The integration tests, in one binary so that they cost one link.

mod assembly;
mod autopsy;
mod bad_input;
mod c;
mod c_library;
mod calls;
mod cli;
mod compare;
mod debugger;
mod docs;
mod emulator;
mod golden;
mod headers;
mod instructions;
mod layers;
mod optimizer_examples;
mod outputs;
mod package;
mod pass_orders;
mod passes_page;
mod playground;
mod random_branches;
mod random_loops;
mod random_structs;
mod random_toy;
mod scalar_passes;
mod stages;
mod support;
mod targets;

mod undefined_behaviour;
mod variables;
