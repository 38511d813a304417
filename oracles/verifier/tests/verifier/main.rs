//! Each check of the verifier, firing and silent.

mod calls;
mod errata;
mod hazards;
mod independence;
mod inline_asm;
mod liveness;
mod llvm;
mod llvm_faults;
mod llvm_sequences;
mod memory_model;
mod other_os;
mod rdna1;
mod resources;
mod waits;

use wavecheck_findings::{Kind, Rule};
use wavecheck_isa::{Agprs, Errata, Module, Target};
use wavecheck_verifier::{Facts, Violation, verify};

/// Assembly in which `{{right|wrong}}` marks the difference between a correct and a faulty version.
#[derive(Clone)]
struct Fixture {
    target: Target,
    text: String,
    facts: Facts,
}

/// Functions and directives, with statements separated by ` / ` or by lines.
fn module(target: Target, text: &str) -> Fixture {
    Fixture { target, text: text.replace(" / ", "\n"), facts: Facts::default() }
}

/// A kernel `k` with the kernarg pointer in its first free SGPRs, and room for any register.
/// `directives` are fields of its descriptor, less `.amdhsa_`.
fn kernel_with(target: Target, body: &str, directives: &[&str]) -> Fixture {
    let is_unified = target.facts().agprs == Agprs::Unified;
    let defaults = [
        "user_sgpr_kernarg_segment_ptr 1",
        if is_unified { "next_free_vgpr 512" } else { "next_free_vgpr 256" },
        "accum_offset 256",
        "next_free_sgpr 100",
        "enable_private_segment 1",
        "private_segment_fixed_size 64",
    ];
    let padding =
        target.facts().errata.contains(Errata::SIXTEEN_INITIAL_SGPRS).then_some("user_sgpr_count 15");
    let fields: String =
        defaults.iter().chain(&padding).chain(directives).map(|field| format!(".amdhsa_{field}\n")).collect();
    module(target, &format!("k:\n{body}\ns_endpgm\n.amdhsa_kernel k\n{fields}.end_amdhsa_kernel\n"))
}

fn kernel(target: Target, body: &str) -> Fixture {
    kernel_with(target, body, &[])
}

impl Fixture {
    /// Adds a function that other modules can call.
    fn and_global(self, name: &str, body: &str) -> Self {
        self.and(&format!(".globl {name}")).and_local(name, body)
    }

    fn and_local(self, name: &str, body: &str) -> Self {
        self.and(&format!(".type {name},@function\n{name}:\n{body}"))
    }

    fn and(mut self, text: &str) -> Self {
        self.text += &(text.replace(" / ", "\n") + "\n");
        self
    }

    fn knowing(self, ir: &str) -> Self {
        Self { facts: Facts::from_ir(&wavecheck_ir::parse(&ir.replace(" / ", "\n")).unwrap()), ..self }
    }

    fn parse(&self, is_wrong: bool) -> Module {
        let mut pieces = self.text.split("{{");
        let mut text = pieces.next().unwrap().to_owned();
        for piece in pieces {
            let (choice, rest) = piece.split_once("}}").unwrap();
            text.extend([choice.split('|').nth(is_wrong.into()).unwrap(), rest]);
        }
        wavecheck_isa::parse(&text, Some(self.target)).unwrap()
    }

    fn violations(&self, is_wrong: bool) -> Vec<Violation> {
        let module = self.parse(is_wrong);
        assert_eq!(module.unknown, []);
        verify(&module, &self.facts)
    }

    /// Asserts that both versions are correct.
    #[track_caller]
    fn is_silent(&self) {
        assert_eq!([self.violations(false), self.violations(true)].concat(), []);
    }

    /// Asserts that the right version is silent, and that the wrong one breaks this rule and no other.
    #[track_caller]
    fn breaks(&self, rule: Rule) -> Violation {
        assert_eq!(self.violations(false), [], "{}", self.text);
        let found = self.violations(true);
        assert!(!found.is_empty() && found.iter().all(|it| it.rule == rule), "{}{found:#?}", self.text);
        found[0].clone()
    }

    /// Asserts that the right version is silent, and that the wrong one gets this message.
    #[track_caller]
    fn fires(&self, kind: Kind, message: &str) -> Violation {
        assert_eq!(self.violations(false), []);
        let found = self.violations(true);
        let wanted = found
            .iter()
            .find(|violation| violation.rule.kind() == kind && violation.message.contains(message));
        wanted.unwrap_or_else(|| panic!("no `{message}` among {found:#?}")).clone()
    }
}

/// Calls a function through `s[16:17]`.
fn call(name: &str) -> String {
    format!(
        "s_getpc_b64 s[16:17] / s_add_u32 s16, s16, {name}@rel32@lo+4 / s_addc_u32 s17, s17, {name}@rel32@hi+12
         s_swappc_b64 s[30:31], s[16:17]"
    )
}

const RETURN: &str = "s_setpc_b64 s[30:31]";
