//! The scalar bitwise instructions, by operation and by their use of EXEC.

use wavecheck_isa::Salu;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Bitwise {
    And,
    /// The first source, less the second.
    AndNot,
    Or,
    Xor,
    Not,
    /// Any other, of which no exact value is followed.
    Other,
}

/// How an instruction uses EXEC as its second source and its result.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Plain,
    /// The destination gets the old EXEC.
    SaveExec,
    /// The destination gets the new EXEC.
    WriteExec,
}

pub(crate) fn classify(op: Salu) -> Option<(Bitwise, Form)> {
    use Salu::*;
    Some(match op {
        AndB32 | AndB64 => (Bitwise::And, Form::Plain),
        Andn2B32 | Andn2B64 => (Bitwise::AndNot, Form::Plain),
        OrB32 | OrB64 => (Bitwise::Or, Form::Plain),
        XorB32 | XorB64 => (Bitwise::Xor, Form::Plain),
        NotB32 | NotB64 => (Bitwise::Not, Form::Plain),
        Orn2B32 | Orn2B64 | NandB32 | NandB64 | NorB32 | NorB64 | XnorB32 | XnorB64 => {
            (Bitwise::Other, Form::Plain)
        }
        AndSaveexecB32 | AndSaveexecB64 => (Bitwise::And, Form::SaveExec),
        Andn2SaveexecB32 | Andn2SaveexecB64 => (Bitwise::AndNot, Form::SaveExec),
        OrSaveexecB32 | OrSaveexecB64 => (Bitwise::Or, Form::SaveExec),
        XorSaveexecB32 | XorSaveexecB64 => (Bitwise::Xor, Form::SaveExec),
        NandSaveexecB32 | NandSaveexecB64 | NorSaveexecB32 | NorSaveexecB64 | XnorSaveexecB32
        | XnorSaveexecB64 | Andn1SaveexecB32 | Andn1SaveexecB64 | Orn1SaveexecB32 | Orn1SaveexecB64
        | Orn2SaveexecB32 | Orn2SaveexecB64 => (Bitwise::Other, Form::SaveExec),
        Andn1WrexecB32 | Andn1WrexecB64 | Andn2WrexecB32 | Andn2WrexecB64 => {
            (Bitwise::Other, Form::WriteExec)
        }
        _ => return None,
    })
}
