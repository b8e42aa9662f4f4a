//! The `toyc` command: arguments, files and gcc. All else is in the library.

mod arguments;
mod assembly;
mod autopsy;
mod build;
mod clang;
mod dependencies;
mod error;
mod files;
mod gcc;
mod golden;
mod run;
mod share;

use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::CommandFactory;
use error::{Error, Result};

fn main() -> ExitCode {
    match execute(Arguments::read()) {
        Ok(status) => ExitCode::from(status),
        Err(Error::ClosedPipe) => ExitCode::from(error::CLOSED_PIPE_STATUS),
        Err(Error::Reported) => ExitCode::FAILURE,
        Err(Error::Message(message)) => {
            files::write_stderr(format!("toyc: error: {message}\n"));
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
            files::write_stdout(script).map(|()| 0)
        }
    }
}
