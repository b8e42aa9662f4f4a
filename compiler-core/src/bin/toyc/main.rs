//! The `toyc` command: arguments, files and other programs. All else is in the library.
//!
//! | Files | Job |
//! |---|---|
//! | `arguments` | The command line |
//! | `build`, `run`, `autopsy`, `golden`, `share` | The commands |
//! | `input`, `output`, `dependencies`, `scratch`, `console` | Files and streams |
//! | `gcc`, `clang`, `assembler`, `child` | Other programs |

mod arguments;
mod assembler;
mod autopsy;
mod build;
mod child;
mod clang;
mod console;
mod dependencies;
mod error;
mod gcc;
mod golden;
mod input;
mod output;
mod run;
mod scratch;
mod share;

use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::CommandFactory;
use error::{Error, Result};

fn main() -> ExitCode {
    let result = execute(Arguments::read());
    scratch::remove();
    match result {
        Ok(status) => ExitCode::from(status),
        Err(Error::ClosedPipe) => ExitCode::from(error::CLOSED_PIPE_STATUS),
        Err(error) => {
            error.show();
            ExitCode::FAILURE
        }
    }
}

/// Gives the exit status.
fn execute(arguments: Arguments) -> Result<u8> {
    match arguments.command {
        None => build::build(&arguments.build).map(|()| 0),
        Some(Command::Opt(opt)) => build::opt(&opt).map(|()| 0),
        Some(Command::Run(run)) => run::run(&run),
        Some(Command::Share(share)) => share::share(&share).map(|()| 0),
        Some(Command::Autopsy(autopsy)) => autopsy::autopsy(&autopsy).map(|()| 0),
        Some(Command::Test(test)) => golden::test(&test),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "toyc", &mut script);
            console::write_stdout(script).map(|()| 0)
        }
    }
}
