//! Takes from a compiler's message whatever changes as a program shrinks, so that it can name a finding.

/// Takes from a message what changes as a program shrinks: numbers, names and operand lists.
pub(crate) fn normalise(message: &str) -> String {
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
    const FLAGS: &str = "nuw nsw nusw inbounds exact disjoint nneg samesign nofpexcept nnan ninf nsz arcp contract afn reassoc";
    FLAGS.split(' ').any(|flag| flag == word)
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
    fn keys_lose_what_reduction_changes() {
        for (message, expected) in [
            ("stack size (4112) of @f.1 exceeds v12 at 0x5f00", "stack size (N) of @ exceeds vN at N"),
            ("Cannot select: t12: v2i16 = abs nsw t4", "Cannot select: abs"),
            ("in pass 'ISel': Cannot select: 0x55e0: i1 = setcc 0x1", "in pass 'ISel': Cannot select: setcc"),
            ("cannot select: %20:vgpr_32(bf16) = nnan G_FMA %23:vgpr, %24:vgpr", "cannot select: G_FMA"),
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
