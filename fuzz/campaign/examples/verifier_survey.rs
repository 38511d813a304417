//! Runs the verifier on LLVM's output for a range of generated cases, with and without the IR, and
//! prints each violation's first line. It takes the first seed and the number of outputs.

use std::error::Error;

use wavecheck_campaign::{Effort, subject_of};
use wavecheck_case::{Compiler, Job, Promise};
use wavecheck_compilers::process::Limits;
use wavecheck_compilers::{Llvm, serve_if_worker};
use wavecheck_generate::{Config, from_seed};
use wavecheck_verifier::{Facts, verify};

fn main() -> Result<(), Box<dyn Error>> {
    serve_if_worker();
    let numbers = std::env::args().skip(1).map(|number| number.parse()).collect::<Result<Vec<u64>, _>>()?;
    let [first_seed, count] = numbers[..] else {
        return Err("give the first seed and the number of outputs".into());
    };
    let llvm = Llvm::library(Limits { time: std::time::Duration::from_secs(5), ..Limits::default() })?;
    let (mut outputs, mut flagged) = (0, 0);
    for seed in first_seed.. {
        let mut case = from_seed(seed, &Config::default());
        // It changes no output, and costs more than the compilation.
        case.header.flags.verify_machineinstrs = false;
        let subject = subject_of(&case, Effort::Quick);
        if outputs == count {
            break;
        }
        let compiled = llvm.compile(&Job { assemble: false, ..subject.job() });
        let (Ok(compiled), Ok(module), false) =
            (compiled, &subject.module, case.promise() == Promise::Invalid)
        else {
            continue;
        };
        let assembly = wavecheck_isa::parse(&compiled.assembly, None)
            .map_err(|error| println!("{seed}\tunreadable\t{error}"));
        let Ok(assembly) = assembly else { continue };
        let violations = [("with IR", Facts::from_ir(module)), ("alone", Facts::default())]
            .into_iter()
            .find_map(|(mode, facts)| Some((mode, verify(&assembly, &facts).into_iter().next()?)));
        outputs += 1;
        if let Some((mode, violation)) = violations {
            flagged += 1;
            let (selector, level) = (
                if case.header.flags.global_isel { "GlobalISel" } else { "DAG" },
                case.header.flags.opt_level.unwrap_or(2),
            );
            println!(
                "{seed}\t{}\t{selector} -O{level}\t{mode}\t{:?}\t{}",
                case.machine,
                violation.rule.kind(),
                violation.message
            );
        }
    }
    println!("{flagged} of {outputs} outputs have a violation");
    Ok(())
}
