//! Writes the assembly file: its sections, symbols and directives.

use std::borrow::Cow;
use std::fmt::{self, Write};

use wavecheck_ir::{AddrSpace, Global, GlobalKind, Linkage, Module};
use wavecheck_isa::{Control, Errata, KernelDescriptor, KernelMetadata, Machine, Opcode, Reg, SgprInput};

use super::code::Code;
use super::contract::Launch;
use super::data::{self, Contents};
use super::pal::Pipeline;
use super::{descriptor, layout};
use crate::{Error, ErrorKind};

/// A symbol as assembly spells it.
pub fn symbol_name(name: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '$');
    match name.chars().next() {
        Some('0'..='9') if name.chars().all(|c| c.is_ascii_digit()) => format!("__unnamed_{name}").into(),
        Some(first) if !first.is_ascii_digit() && name.chars().all(is_plain) => name.into(),
        _ => format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")).into(),
    }
}

/// `launches` has an entry for each of `codes`.
pub fn module(
    module: &Module,
    machine: Machine,
    codes: &[Code],
    launches: &[Launch],
) -> Result<String, Error> {
    let steps: usize = codes.iter().flat_map(|code| &code.blocks).map(Vec::len).sum();
    let has_shaders = codes.iter().any(|code| module[code.id].calling_conv.is_shader());
    let triple = module.triple.as_deref().unwrap_or_default();
    let is_pal = triple.contains("pal")
        || (has_shaders && !triple.contains("amdhsa") && module.kernels().next().is_none());
    let out = String::with_capacity(4096 + 40 * steps);
    let mut writer =
        Writer { module, machine, out, kernels: Vec::new(), pipeline: is_pal.then(Pipeline::default) };
    let variables = module.globals.values().filter(|global| is_in_memory(global));
    let variables =
        variables.map(|global| Ok((global, contents(module, global)?))).collect::<Result<Vec<_>, Error>>()?;
    writer.file(codes, launches, &variables).expect("writing to a string cannot fail");
    Ok(writer.out)
}

/// Whether it is defined here, and is part of the loaded image.
fn is_in_memory(global: &Global) -> bool {
    global.initializer.is_some()
        && !matches!(global.addr_space, AddrSpace::LOCAL | AddrSpace::REGION | AddrSpace::PRIVATE)
        && !global.name.starts_with("llvm.")
        && global.section.as_deref() != Some("llvm.metadata")
}

enum Definition {
    Data(Contents),
    /// An expression.
    Alias(String),
}

fn contents(module: &Module, global: &Global) -> Result<Definition, Error> {
    let definition = global.initializer.and_then(|initializer| match global.kind {
        GlobalKind::Alias => {
            let (symbol, offset) = data::address(module, initializer)?;
            Some(Definition::Alias(format!("{}{offset:+}", symbol_name(symbol?))))
        }
        _ => Contents::of(module, initializer).map(Definition::Data),
    });
    definition.ok_or_else(|| {
        Error::new(
            ErrorKind::Unsupported,
            format!("the initializer of `@{}` cannot be relocated", global.name),
        )
        .at_line(global.line)
    })
}

struct Writer<'a> {
    module: &'a Module,
    machine: Machine,
    out: String,
    kernels: Vec<KernelMetadata>,
    /// Present if the system is PAL rather than HSA.
    pipeline: Option<Pipeline>,
}

impl Writer<'_> {
    fn file(
        &mut self,
        codes: &[Code],
        launches: &[Launch],
        variables: &[(&Global, Definition)],
    ) -> fmt::Result {
        let target = self.machine.target;
        if self.pipeline.is_some() {
            writeln!(self.out, "\t.amdgcn_target \"amdgcn-unknown-amdpal--{target}\"")?;
        } else {
            writeln!(
                self.out,
                "\t.amdgcn_target \"amdgcn-amd-amdhsa--{target}\"\n\t.amdhsa_code_object_version 6"
            )?;
        }
        codes
            .iter()
            .zip(launches)
            .enumerate()
            .try_for_each(|(number, (code, launch))| self.function(number, code, launch))?;
        // The instruction prefetcher may read this far past the end.
        let filler: u32 =
            if Opcode::from(Control::CodeEnd).exists_on(target) { 0xbf9f_0000 } else { 0xbf80_0000 };
        writeln!(self.out, "\t.text\n\t.p2alignl 7, {filler}\n\t.fill 256, 4, {filler}")?;
        variables.iter().try_for_each(|(global, definition)| self.variable(global, definition))?;
        match &self.pipeline {
            Some(pipeline) => pipeline.write(&mut self.out),
            None => write!(self.out, "{}", KernelMetadata::display_all(&self.kernels, target)),
        }
    }

    /// Code reaches every symbol by its distance, so none may be preempted.
    fn linkage(&mut self, name: &str, linkage: Linkage) -> fmt::Result {
        match linkage {
            _ if linkage.is_local() => Ok(()),
            Linkage::External => writeln!(self.out, "\t.protected {name}\n\t.globl {name}"),
            _ => writeln!(self.out, "\t.protected {name}\n\t.weak {name}"),
        }
    }

    fn function(&mut self, number: usize, code: &Code, launch: &Launch) -> fmt::Result {
        let (module, machine) = (self.module, self.machine);
        let function = &module[code.id];
        let (name, label) = (symbol_name(&function.name), format!(".LBB{number}_"));
        let kernel = code.entry.as_ref().filter(|_| function.is_kernel() && self.pipeline.is_none());
        let kernel = kernel.map(|entry| descriptor::describe(module, function, machine, entry, launch));
        writeln!(self.out, "\t.text")?;
        self.linkage(&name, function.linkage)?;
        let align = if code.entry.is_some() { 8 } else { 2 };
        writeln!(self.out, "\t.p2align {align}\n\t.type {name},@function\n{name}:")?;
        kernel.iter().try_for_each(|(descriptor, _)| self.preload_fallback(descriptor, &label))?;
        layout::write(&mut self.out, code, &label)?;
        writeln!(self.out, ".Lfunc_end{number}:\n\t.size {name}, .Lfunc_end{number}-{name}")?;
        if let Some((descriptor, metadata)) = kernel {
            writeln!(self.out, "\t.section .rodata,\"a\",@progbits\n\t.p2align 6, 0x0")?;
            write!(self.out, "{}", descriptor.display(&name, machine.target))?;
            self.kernels.push(metadata);
        }
        if let (Some(pipeline), Some(entry)) = (&mut self.pipeline, &code.entry) {
            pipeline.add(function, machine, entry, launch)?;
        }
        self.summary(launch)
    }

    /// Older firmware preloads no arguments. It starts 256 bytes early, where this code loads them.
    fn preload_fallback(&mut self, descriptor: &KernelDescriptor, label: &str) -> fmt::Result {
        if descriptor.user_sgpr_kernarg_preload_length == 0 || !self.machine.suffers(Errata::OPTIONAL_PRELOAD)
        {
            return Ok(());
        }
        let inputs = descriptor.sgpr_inputs(self.machine.target);
        let find = |wanted| inputs.iter().find(|(input, _)| *input == wanted).map(|&(_, reg)| reg);
        let pointer = find(SgprInput::KernargSegmentPtr).ok_or(fmt::Error)?;
        for (index, reg) in find(SgprInput::PreloadedKernargs).into_iter().flat_map(Reg::parts).enumerate() {
            writeln!(self.out, "\ts_load_dword {reg}, {pointer}, {:#x}", 4 * index)?;
        }
        writeln!(self.out, "\ts_waitcnt lgkmcnt(0)\n\ts_branch {label}start\n\t.p2align 8\n{label}start:")
    }

    /// The comments by which `llc` reports the same figures.
    fn summary(&mut self, launch: &Launch) -> fmt::Result {
        let (usage, machine) = (&launch.usage, self.machine);
        writeln!(self.out, "; TotalNumSgprs: {}\n; NumVgprs: {}", usage.total_sgprs(machine), usage.vgprs)?;
        if machine.target.has_agprs() {
            writeln!(
                self.out,
                "; NumAgprs: {}\n; TotalNumVgprs: {}",
                usage.agprs,
                usage.total_vgprs(machine)
            )?;
        }
        writeln!(self.out, "; ScratchSize: {}\n; Occupancy: {}", usage.stack_bytes, launch.occupancy)
    }

    fn variable(&mut self, global: &Global, definition: &Definition) -> fmt::Result {
        let name = symbol_name(&global.name);
        self.linkage(&name, global.linkage)?;
        let contents = match definition {
            Definition::Data(contents) => contents,
            Definition::Alias(expression) => return writeln!(self.out, "\t.set {name}, {expression}"),
        };
        let section = match (global.kind == GlobalKind::Constant && !global.externally_initialized, contents)
        {
            (true, contents) if contents.has_addresses() => ".data.rel.ro,\"aw\",@progbits",
            (true, _) => ".rodata,\"a\",@progbits",
            (false, contents) if contents.is_zero() => ".bss,\"aw\",@nobits",
            (false, _) => ".data,\"aw\",@progbits",
        };
        // Scalar loads read whole dwords.
        let align = global.align.unwrap_or(1).max(self.module.types.align(global.ty)).max(4).trailing_zeros();
        writeln!(self.out, "\t.type {name},@object\n\t.section {section}\n\t.p2align {align}, 0x0\n{name}:")?;
        writeln!(self.out, "{contents}\t.size {name}, {}\n\t.p2align 2, 0x0", contents.size())
    }
}
