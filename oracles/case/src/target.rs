//! Works out a file's processor, wave size and triple from its text, which may not parse.

use std::borrow::Cow;

use wavecheck_isa::{Machine, Target, Wave};

use crate::header::DEFAULT_TRIPLE;
use crate::options::is_plain_word;
use crate::run_line::RunLine;
use crate::subject::{Overrides, SubjectError};

pub(crate) fn choose_machine(
    text: &str,
    run: &RunLine,
    overrides: &Overrides,
) -> Result<Machine, SubjectError> {
    let from_launch = overrides.launch_file.as_ref().and_then(|file| file.mcpu.as_deref());
    let in_text = || attribute(text, "target-cpu").or(run.cpu.as_deref());
    let named = from_launch.or(overrides.assembly_target.map(Target::name)).or_else(in_text);
    let target = match overrides.target.or_else(|| target_of_triple(text).filter(|_| named.is_none())) {
        Some(target) => target,
        None => Target::any(named.unwrap_or_default())?,
    };
    if let Some(wave) = wave_of_features(&overrides.features.join(",")) {
        return Machine::with_wave(target, wave).ok_or(SubjectError::NoSuchWave { target, wave });
    }
    // A file's wave size goes with the file's target, which `--mcpu` may have replaced.
    let in_run_line = run.features.join(",");
    // If functions differ, each keeps its own, which an option for all would contradict.
    let is_mixed = text.contains("+wavefrontsize32\"") && text.contains("+wavefrontsize64\"");
    let in_attribute =
        attribute(text, "target-features").filter(|_| attributes_suit(text, target) && !is_mixed);
    let features = [in_attribute, Some(&in_run_line)];
    let wave = features.into_iter().flatten().find_map(wave_of_features);
    Ok(wave.and_then(|wave| Machine::with_wave(target, wave)).unwrap_or(target.into()))
}

/// Newer LLVM names the processor in the triple: `amdgpu9.42`, or `amdgpu9.0a`.
fn target_of_triple(text: &str) -> Option<Target> {
    let (version, _) = quoted_after(text, "target triple = \"amdgpu")?.split_once('-')?;
    format!("gfx{}", version.replace('.', "")).parse().ok()
}

fn attributes_suit(text: &str, target: Target) -> bool {
    attribute(text, "target-cpu").is_none_or(|cpu| Target::any(cpu) == Ok(target))
}

/// LLVM lets a function's attributes outrank `-mcpu`, so those for another target have to go.
pub(crate) fn retargeted(text: &str, target: Target) -> Cow<'_, str> {
    if attributes_suit(text, target) {
        return text.into();
    }
    let set = |text: &str, (name, value): (&str, &str)| {
        let opening = format!("\"{name}\"=\"");
        let mut pieces = text.split(&opening);
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |all, piece| all + &opening + value + &piece[piece.find('"').unwrap_or(0)..])
    };
    set(&set(text, ("target-cpu", target.name())), ("target-features", "")).into()
}

/// Whether a list such as `+xnack,-cumode` turns a feature on or off, if it names it.
pub fn feature_in(list: &str, name: &str) -> Option<bool> {
    list.rsplit(',').find(|feature| feature.get(1..) == Some(name)).map(|feature| feature.starts_with('+'))
}

/// The wave size that a feature list such as `+xnack,+wavefrontsize64` asks for.
pub fn wave_of_features(features: &str) -> Option<Wave> {
    features.rsplit(',').find_map(|feature| match feature {
        "+wavefrontsize32" => Some(Wave::W32),
        "+wavefrontsize64" => Some(Wave::W64),
        _ => None,
    })
}

pub(crate) fn choose_triple(
    text: &str,
    run: &RunLine,
    given: Option<&str>,
    target: Target,
) -> Result<String, SubjectError> {
    let in_module = || quoted_after(text, "target triple = \"");
    let triple = given.or(run.triple.as_deref()).or_else(in_module).or(run.arch.as_deref());
    match triple.map(|triple| (triple, triple.split_once('-').unwrap_or((triple, "")))) {
        None => Ok(DEFAULT_TRIPLE.into()),
        Some((triple, _)) if !is_plain_word(triple) => Err(SubjectError::ForeignTriple(triple.into())),
        // Newer LLVM names the processor in the triple, as in `amdgpu9.42`, and still reads `amdgcn`.
        Some((_, (arch, rest))) if arch == "amdgcn" || arch.starts_with("amdgpu") => {
            Ok(if rest.is_empty() { "amdgcn".into() } else { format!("amdgcn-{rest}") })
        }
        Some((triple, ("r600", _))) if !target.is_modelled() => Ok(triple.into()),
        Some((triple, _)) => Err(SubjectError::ForeignTriple(triple.into())),
    }
}

/// The OS of a triple, which decides how a kernel or a shader gets its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Os {
    Hsa,
    Pal,
    Mesa,
    /// As in `amdgcn--`, which most of LLVM's own tests use.
    None,
}

impl Os {
    /// `llc` puts the parts of a triple in order first, so the OS may be any of them.
    pub fn of(triple: &str) -> Self {
        let names = [("amdhsa", Self::Hsa), ("amdpal", Self::Pal), ("mesa3d", Self::Mesa)];
        names
            .into_iter()
            .find(|(name, _)| triple.split('-').any(|part| part == *name))
            .map_or(Self::None, |it| it.1)
    }
}

/// The first value of a string attribute.
fn attribute<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    quoted_after(text, &format!("\"{name}\"=\""))
}

fn quoted_after<'a>(text: &'a str, opening: &str) -> Option<&'a str> {
    let is_code =
        |start: usize| !text[..start].rsplit('\n').next().unwrap_or_default().trim_start().starts_with(';');
    let (start, _) = text.match_indices(opening).find(|&(start, _)| is_code(start))?;
    text[start + opening.len()..].split('"').next().filter(|value| !value.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::subject::Subject;

    const KERNEL: &str = "define amdgpu_kernel void @k() #0 {\n  ret void\n}\n";

    fn machine(run_line: &str, attributes: &str, target: Option<Target>) -> Result<String, String> {
        let text =
            format!("\u{feff}; RUN: llc {run_line}\r\n{KERNEL}attributes #0 = {{ nounwind {attributes} }}");
        let subject = Subject::new(&text, &Overrides { target, ..Overrides::default() });
        subject.map(|subject| subject.machine.to_string()).map_err(|error| error.to_string())
    }

    #[test]
    fn the_option_outranks_attributes_which_outrank_the_run_line() {
        let (run_line, attribute) = ("-mcpu=gfx1100 -mattr=+wavefrontsize64", r#""target-cpu"="gfx950""#);
        assert_eq!(machine(run_line, "", None).unwrap(), "gfx1100 (wave64)");
        assert_eq!(machine(run_line, attribute, None).unwrap(), "gfx950");
        assert_eq!(machine(run_line, attribute, Some(Target::GFX1250)).unwrap(), "gfx1250");
    }

    #[test]
    fn the_first_configuration_is_one_whose_target_we_have() {
        let lines = "-mcpu=tahiti\n; RUN: llc -mcpu=gfx1100 -mattr=+wavefrontsize64";
        assert_eq!(machine(lines, "", None).unwrap(), "gfx1100 (wave64)");
    }

    #[test]
    fn attributes_for_another_target_are_replaced() {
        let text = r#"{ "target-cpu"="gfx942" "target-features"="+mai-insts" }"#;
        assert_eq!(retargeted(text, Target::GFX942), text);
        assert_eq!(retargeted(text, Target::GFX1100), r#"{ "target-cpu"="gfx1100" "target-features"="" }"#);
    }

    #[test]
    fn a_missing_or_foreign_target_is_named() {
        assert!(machine("", "", None).unwrap_err().contains("--mcpu"));
        assert!(machine("-mcpu=gfx803", "", None).unwrap_err().contains("unknown target `gfx803`"));
        assert!(machine("-mcpu=gfx942 -mtriple=x86_64--", "", None).unwrap_err().contains("x86_64"));
    }
}
