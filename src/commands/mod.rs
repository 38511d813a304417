//! One module for each subcommand, with its arguments and its `run`.

pub mod check;
pub mod compile;
pub mod completions;
pub mod diff;
pub mod fuzz;
pub mod generate;
pub mod known;
pub mod opt;
pub mod reduce;
pub mod report;
pub mod run;
pub mod verify;
