//! Joins the texts of several modules into one, and takes its assembly apart again.

use rustc_hash::FxHashSet;
use wavecheck_case::FUNCTION_START;

/// The sections that follow the last function.
const TRAILER_STARTS: [&str; 2] = ["\t.section\t.AMDGPU.gpr_maximums", "\t.section\t\".note.GNU-stack\""];
const KERNEL_LIST: &str = "\namdhsa.kernels:";
const KERNEL_ITEM: &str = "\n  - ";
const AFTER_KERNEL_LIST: &str = "\namdhsa.target:";

/// One of the modules.
#[derive(Clone, Copy)]
pub(super) struct Member(pub usize);

impl Member {
    /// What the names of its functions and variables begin with.
    pub fn prefix(self) -> String {
        format!("member{}__", self.0)
    }

    /// Gives a line's symbols, attribute groups and metadata names that no other member has.
    fn rename(self, line: &str, out: &mut String) {
        let (mut is_quoted, mut written) = (false, 0);
        for (at, sigil) in line.match_indices(['"', '@', '#', '!']) {
            let rest = &line[at + 1..];
            is_quoted ^= sigil == "\"";
            let insertion = match sigil {
                "@" if !is_quoted && !rest.starts_with("llvm.") => self.prefix(),
                "#" | "!" if !is_quoted && rest.starts_with(|c: char| c.is_ascii_digit()) => {
                    (100 + self.0).to_string()
                }
                _ => continue,
            };
            out.extend([&line[written..=at], &insertion]);
            written = at + 1;
        }
        out.extend([&line[written..], "\n"]);
    }
}

/// One module with all that these hold. Each has a line for each statement, as generated cases do.
pub(super) fn merged<'a>(members: impl Iterator<Item = (Member, &'a str)>) -> String {
    let (mut whole, mut shared) = (String::new(), FxHashSet::default());
    for (member, text) in members {
        for line in text.lines().filter(|line| !line.starts_with(';')) {
            if shared_name(line).is_none_or(|name| shared.insert(name)) {
                member.rename(line, &mut whole);
            }
        }
    }
    whole
}

/// What a line declares, if a module may declare that only once.
fn shared_name(line: &str) -> Option<&str> {
    match line.split_once(' ')? {
        ("declare", rest) => rest.split_once("@llvm.")?.1.split('(').next(),
        ("target" | "source_filename", _) => line.split('=').next(),
        _ => None,
    }
}

/// The assembly of one member, with its own names back. `None` if the text is not laid out as LLVM's.
pub(super) fn part_of(whole: &str, member: Member) -> Option<String> {
    let prefix = member.prefix();
    let (code, trailer) = whole.split_at(TRAILER_STARTS.iter().filter_map(|start| whole.find(start)).min()?);
    let (mut part, mut is_own) = (String::new(), true);
    for line in code.split_inclusive('\n') {
        if let Some((_, function)) = line.split_once(FUNCTION_START) {
            is_own = function.starts_with(&prefix);
        }
        part += if is_own { line } else { "" };
    }
    let (before, list) = trailer.split_once(KERNEL_LIST)?;
    let (kernels, after) = list.split_once(AFTER_KERNEL_LIST)?;
    let kernel = kernels.split(KERNEL_ITEM).find(|kernel| kernel.contains(&prefix))?;
    part.extend([before, KERNEL_LIST, KERNEL_ITEM, kernel, AFTER_KERNEL_LIST, after]);
    Some(part.replace(&prefix, ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_share_intrinsics_and_nothing_else() {
        let text = "; a comment\ntarget triple = \"amdgcn\"\ndefine void @f() #0 {\n\
                    call void asm \"; @f #0 !1\", \"\"(), !srcloc !1\n}\ndeclare void @llvm.trap() #1\n";
        let expected = "target triple = \"amdgcn\"\ndefine void @member0__f() #1000 {\n\
                        call void asm \"; @f #0 !1\", \"\"(), !srcloc !1001\n}\ndeclare void @llvm.trap() #1001\n\
                        define void @member7__f() #1070 {\n\
                        call void asm \"; @f #0 !1\", \"\"(), !srcloc !1071\n}\n";
        assert_eq!(merged([(Member(0), text), (Member(7), text)].into_iter()), expected);
    }
}
