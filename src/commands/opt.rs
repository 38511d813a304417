//! `wavecheck opt`.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use wavecheck_case::leading_comments;
use wavecheck_codegen::passes;

use super::compile::refuse;
use crate::input::Input;
use crate::options::TargetArgs;
use crate::output::{OutputArgs, Status};

/// Run the embedded back end's IR passes
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  wavecheck opt kernel.ll -mcpu=gfx942 --passes pin-locals,pins-to-asm -o pinned.ll"
)]
pub struct Args {
    /// LLVM IR text, or - for standard input
    #[arg(value_name = "FILE.ll", default_value = "-")]
    file: PathBuf,
    /// The passes to run, in order, separated by commas
    #[arg(long, required = true, value_name = "LIST", value_delimiter = ',', value_parser = PossibleValuesParser::new(passes::NAMES))]
    passes: Vec<String>,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    output: OutputArgs,
    /// Accepted as by opt; the output is always text
    #[arg(short = 'S', hide = true)]
    _text: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let input = Input::read(&args.file)?;
    let subject = input.subject(&args.target.overrides())?;
    let mut module = input.module(&subject)?.clone();
    for name in &args.passes {
        match passes::run(name, &mut module, subject.machine) {
            Ok(warnings) => warnings.iter().for_each(|warning| note!("{}: warning: {warning}", input.name)),
            Err(error) => return refuse(&input, error, false),
        }
    }
    args.output.write(&format!("{}{module}", leading_comments(&input.text)))?;
    Ok(Status::Clean)
}
