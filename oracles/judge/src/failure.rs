//! Weighs a compilation that gave no usable assembly.

use wavecheck_ir as ir;

use crate::compiler::{Compiler, Failure};
use crate::finding::{Evidence, Fault, Judgement, Kind};
use crate::header::Promise;
use crate::judge::JudgeError;
use crate::refusal::justification;
use crate::subject::Subject;

/// How many lines of a compiler's log a finding keeps.
const LOG_LINES: usize = 24;

pub(crate) fn judge_failure(
    subject: &Subject,
    compiler: &dyn Compiler,
    failure: Failure,
) -> Result<Judgement, JudgeError> {
    let (name, promise) = (compiler.name(), subject.header.promise);
    let with_log = |kind, message, log: String| {
        let details = log.lines().take(LOG_LINES).map(str::to_owned).collect();
        Ok(Fault { kind, message, evidence: Evidence { details, ..Evidence::default() } })
    };
    let mut judgement = Judgement::default();
    let outcome = match (failure, &subject.module) {
        (Failure::Unavailable(why), _) => return Err(JudgeError::Unavailable(why)),
        (Failure::Unreadable(_) | Failure::Unsupported(_), Err(error))
            if error.kind == ir::ErrorKind::Malformed =>
        {
            return Err(JudgeError::Ir(error.clone()));
        }
        (Failure::Crashed { message, log }, _) => with_log(Kind::Crash, message, log),
        (Failure::Hung(limit), _) => Ok(Fault {
            evidence: Evidence { time_limit: Some(limit), ..Evidence::default() },
            ..Fault::new(Kind::Hang, format!("no answer within {limit:?}"))
        }),
        _ if promise == Some(Promise::Invalid) => return Ok(Judgement::default()),
        (Failure::Refused { .. }, _) if promise == Some(Promise::MayNotFit) => {
            return Ok(Judgement::default());
        }
        (Failure::InvalidCode { message, log, assembly }, _) => {
            judgement.assembly = assembly;
            with_log(Kind::InvalidCode, message, log)
        }
        (Failure::Refused { message, log }, _) => match justification(subject, compiler, &message) {
            Some(why) => Err(format!("{name} refuses the program ({message}), and may: {why}")),
            None => with_log(Kind::Rejected, message, log),
        },
        (Failure::Unreadable(_), Err(error)) => Err(format!("cannot read the IR: {error}")),
        (Failure::Unreadable(why), Ok(_)) => Err(format!("{name} cannot read the IR: {why}")),
        (Failure::Unsupported(why), _) => Err(format!("{name} cannot compile the program: {why}")),
    };
    match outcome {
        Ok(fault) => {
            judgement.witnesses.push("compiler");
            judgement.add(fault, name, subject.machine.target);
        }
        Err(why) => judgement.doubt(why),
    }
    Ok(judgement)
}
