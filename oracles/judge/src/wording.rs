//! Takes from messages whatever changes as a program shrinks, so that they can name a finding.

use wavecheck_isa::Reg;

const MNEMONIC_PREFIXES: [&str; 7] = ["v_", "s_", "ds_", "global_", "flat_", "scratch_", "buffer_"];
const MATRIX_PREFIXES: [&str; 4] = ["v_mfma", "v_smfmac", "v_wmma", "v_swmmac"];
/// Where the particulars of an oracle's message begin.
const PARTICULARS: [&str; 4] = [": ", " (", "; ", ", because"];

/// The first clause of an oracle's message, without its lines, names, registers and instructions.
pub(crate) fn symptom(message: &str) -> String {
    let located = message.strip_prefix("line ").and_then(|rest| rest.split_once(": "));
    let text = located.map_or(message, |(_, rest)| rest);
    let unquoted = Vec::from_iter(text.split('`').step_by(2)).join("_");
    let clause = PARTICULARS.iter().fold(&*unquoted, |text, start| text.split(start).next().unwrap_or(text));
    let words = clause.split(' ').map(|word| {
        let (stem, comma) = word.strip_suffix(',').map_or((word, ""), |stem| (stem, ","));
        let starts_with = |prefixes: &[&str]| prefixes.iter().any(|prefix| stem.starts_with(prefix));
        let general = match () {
            () if starts_with(&MATRIX_PREFIXES) => "a matrix instruction",
            () if starts_with(&MNEMONIC_PREFIXES) => "an instruction",
            () if Reg::parse(stem).is_some() => "a register",
            () => stem,
        };
        format!("{general}{comma}")
    });
    let masked =
        mask(&Vec::from_iter(words).join(" ")).replace(" at line N", "").replace("kernel _", "the kernel");
    // Which instruction comes too early is chance. What it follows is not.
    masked.replace("a matrix instruction needs", "an instruction needs").replace("saved a ", "saved ")
}

/// Takes from a message what changes as a program shrinks: numbers, names and operand lists.
pub fn normalise(message: &str) -> String {
    let message = message.split(" (in function").next().unwrap_or(message);
    let message = message.split(" in function ").next().unwrap_or(message);
    // Of a dumped node or instruction, `head: result = OPERATION operands`, keep the operation.
    if let Some((before, after)) = message.split_once(" = ").or_else(|| message.split_once(": G_")) {
        let head = before.split(": ").take_while(|part| !part.starts_with(['%', '$', '0']) && !is_node(part));
        let operation = after.split([' ', '<']).find(|word| word.contains('_') || !is_node_flag(word));
        return format!("{}: {}", mask(&head.collect::<Vec<_>>().join(": ")), operation.unwrap_or_default());
    }
    mask(message)
}

/// `t12`, as SelectionDAG numbers its nodes.
fn is_node(text: &str) -> bool {
    text.strip_prefix('t').is_some_and(|number| number.parse::<u32>().is_ok())
}

fn is_node_flag(word: &str) -> bool {
    ["nuw", "nsw", "exact", "disjoint", "nneg", "samesign", "nofpexcept"].contains(&word)
}

/// Replaces numbers by `N`, unless they end a longer word, and drops the names after `%` and `@`.
fn mask(text: &str) -> String {
    let mut masked = String::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let length = rest.find(|c| !is_word(c)).unwrap_or(rest.len()).max(first.len_utf8());
        let (token, after) = rest.split_at(length);
        let stem = token.trim_end_matches(|c: char| c.is_ascii_digit());
        rest = after;
        if matches!(first, '%' | '@') && !after.starts_with("llvm.") {
            masked.push(first);
            rest = after.trim_start_matches(|c| is_word(c) || c == '.');
        } else if first.is_ascii_digit() {
            masked.push('N');
        } else if stem.len() < token.len()
            && ["v", "s", "a", "i", "vgpr", "sgpr", "agpr", "bb"].contains(&stem)
        {
            masked.extend([stem, "N"]);
        } else {
            masked.push_str(token);
        }
    }
    masked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symptoms_keep_only_the_rule() {
        for (message, expected) in [
            (
                "line 9: v_mov_b32 needs 18 wait states after v_mfma_f32_32x32x2_f32 at line 6, because of v1, but has 2",
                "an instruction needs N wait states after a matrix instruction",
            ),
            (
                "line 3: the callee-saved s[40:41] is not restored",
                "the callee-saved register is not restored",
            ),
            (
                "line 1: kernel `a: b` uses a3, but its limit is 2",
                "the kernel uses a register, but its limit is N",
            ),
        ] {
            assert_eq!(symptom(message), expected);
        }
    }

    #[test]
    fn keys_lose_what_reduction_changes() {
        for (message, expected) in [
            ("stack size (4112) of @f.1 exceeds v12 at 0x5f00", "stack size (N) of @ exceeds vN at N"),
            ("Cannot select: t12: v2i16 = abs nsw t4", "Cannot select: abs"),
            ("in pass 'ISel': Cannot select: 0x55e0: i1 = setcc 0x1", "in pass 'ISel': Cannot select: setcc"),
            (
                "unable to legalize instruction: %7:_(<3 x s8>) = nuw G_ADD %1:_, %2:_ (in function: k)",
                "unable to legalize instruction: G_ADD",
            ),
            (
                "the assembler refuses s_not_b32: invalid operand",
                "the assembler refuses s_not_b32: invalid operand",
            ),
        ] {
            assert_eq!(normalise(message), expected);
        }
    }
}
