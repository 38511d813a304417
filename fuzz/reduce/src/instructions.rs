//! What stands out in the instructions behind a wrong value.

use wavecheck_isa::{self as isa, Inst, Opcode, Target};

/// Operations that appear in most code, and so tell nothing: the word after `v_` or `s_`.
const COMMONPLACE: &str = "accvgpr add add3 addc addk and andn2 ashr ashrrev bfe bfm bfrev brev cbranch cmp cmpk cmpx cndmask cselect \
    getpc load lshl lshlrev lshr lshrrev mad mov movk mul mulk not or or3 pack readfirstlane setpc sext sub subb subbrev subrev \
    xor";

/// The family of the first instruction on these lines that is not commonplace.
pub fn first_unusual(text: &str, target: Target, lines: &[u32]) -> Option<String> {
    let assembly = isa::parse(text, Some(target)).ok()?;
    let mut insts =
        lines.iter().flat_map(|&line| assembly.insts.iter().filter(move |inst| inst.line == line));
    insts.find_map(|inst| family(inst, target))
}

/// The mnemonics of all the instructions that are not commonplace, without the size of their encoding.
pub fn all_unusual(text: &str, target: Target) -> Vec<String> {
    let (Ok(assembly), lines) = (isa::parse(text, Some(target)), Vec::from_iter(text.lines())) else {
        return Vec::new();
    };
    let is_unusual = |inst: &&Inst| {
        inst.info().unit != isa::Unit::Control && (inst.mods.dpp.is_some() || family(inst, target).is_some())
    };
    let written = |inst: &Inst| lines.get(inst.line as usize - 1)?.split_whitespace().next();
    let mnemonics = assembly.insts.iter().filter(is_unusual).filter_map(written);
    mnemonics.map(|mnemonic| without_size(mnemonic).replace("_e64_", "_")).collect()
}

/// A mnemonic without the suffix that says how long its encoding is.
pub fn without_size(mnemonic: &str) -> &str {
    mnemonic.trim_end_matches("_e32").trim_end_matches("_e64")
}

fn family(inst: &Inst, target: Target) -> Option<String> {
    match inst.opcode {
        _ if inst.mods.sdwa.is_some() => Some("SDWA".into()),
        Opcode::Matrix(_) => Some("a matrix product".into()),
        opcode => {
            // One spelling serves all the targets that have the opcode.
            let oldest = opcode.info().targets.iter().next().unwrap_or(target);
            let mnemonic = opcode.mnemonic(oldest);
            let operation = mnemonic.strip_prefix("v_").or(mnemonic.strip_prefix("s_"))?;
            let word = operation.trim_start_matches("pk_").split('_').next()?;
            let name = &mnemonic[..mnemonic.find(word)? + word.len()];
            (!COMMONPLACE.split(' ').any(|common| common == word)).then(|| name.to_owned())
        }
    }
}
