//! Wraps a case in a kernel, and makes its launch.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};

use wavecheck_isa::Machine;
use wavecheck_launch::{Arg, Launch};

use crate::table::Case;
use crate::ty::Type;

/// The bytes of memory that each thread has to itself.
const CELL_BYTES: usize = 128;
const BLOCK: usize = 64;

/// What a compiler knows of the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variant {
    Divergent,
    Uniform,
    /// Only the first is divergent.
    Mixed,
    /// The last is a constant.
    Constant,
    /// Divergent, and only some lanes run the body.
    Partial,
}

#[derive(Clone, Copy)]
pub struct Kernel<'a> {
    pub case: &'a Case,
    pub variant: Variant,
    pub machine: Machine,
    pub seed: u64,
}

impl Variant {
    pub fn all_for(case: &Case) -> Vec<Self> {
        let free_operands = case.operands.iter().filter(|(_, name)| name.as_str() < "u").count();

        let variants = [
            (Self::Divergent, true),
            (Self::Uniform, free_operands > 0),
            (Self::Mixed, free_operands > 1),
            (Self::Constant, free_operands > 1),
            (Self::Partial, case.crosses_lanes),
        ];
        variants.into_iter().filter_map(|(variant, applies)| applies.then_some(variant)).collect()
    }
}

impl Kernel<'_> {
    pub fn name(&self) -> String {
        let name: String =
            self.case.name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        format!("{name}_{:?}", self.variant)
    }

    /// The arguments are the result, the threads' cells, the common cells, and then the operands.
    pub fn text(&self) -> String {
        let (case, name) = (self.case, self.name());
        let parameters: String =
            case.operands.iter().map(|(_, name)| format!(", ptr addrspace(1) noalias %{name}.in")).collect();
        let block = self.block();
        let row = if self.variant == Variant::Uniform { "%group, 0" } else { "%first, %tid" };
        let mut text = format!(
            "define amdgpu_kernel void @{name}(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %cells, \
             ptr addrspace(1) noalias %commons{parameters}) \"amdgpu-flat-work-group-size\"=\"{block},{block}\" {{
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = mul i32 %group, {block}
  %thread = add i32 %first, %tid
  %row = add i32 {row}
"
        );
        text += &self.memory();
        if self.variant == Variant::Partial {
            text += "  %hash = mul i32 %thread, 93\n  %bits = and i32 %hash, 76\n  %runs = icmp ne i32 %bits, 0\n";
            text += "  br i1 %runs, label %body, label %exit\nbody:\n";
        }
        (0..case.operands.len()).for_each(|index| text += &self.operand(index));
        let (result, stored) = (&case.result, case.result.stored());
        let widen = if *result == stored { "bitcast" } else { "zext" };
        write!(
            text,
            "{}  %r.stored = {widen} {result} %r to {stored}
  %r.at = getelementptr [{} x i8], ptr addrspace(1) %out, i32 %thread
  store {stored} %r.stored, ptr addrspace(1) %r.at
  br label %exit
exit:
  ret void
}}
",
            case.body,
            result.stride()
        )
        .unwrap();
        if case.body.contains("%lds") {
            writeln!(
                text,
                "@{name}.lds = internal addrspace(3) global [{BLOCK} x [{CELL_BYTES} x i8]] poison, align 128"
            )
            .unwrap();
        }
        text
    }

    fn memory(&self) -> String {
        let cell = format!("[{CELL_BYTES} x i8]");
        let within_group = if self.variant == Variant::Uniform { "0" } else { "%tid" };
        let pointers = [
            ("%global", format!("getelementptr {cell}, ptr addrspace(1) %cells, i32 %row")),
            ("%common", format!("getelementptr {cell}, ptr addrspace(1) %commons, i32 %group")),
            (
                "%lds",
                format!("getelementptr {cell}, ptr addrspace(3) @{}.lds, i32 {within_group}", self.name()),
            ),
            ("%stack", format!("alloca {cell}, align 16, addrspace(5)")),
        ];
        let used = pointers.iter().filter(|(name, _)| self.case.body.contains(name));
        used.map(|(name, instruction)| format!("  {name} = {instruction}\n")).collect()
    }

    fn operand(&self, index: usize) -> String {
        let (ty, name) = &self.case.operands[index];
        if self.is_constant(index) {
            return format!("  %{name} = {}\n", ty.edge_constant(&mut self.rng(index)));
        }
        let (stored, stride) = (ty.stored(), ty.stride());
        let row = if self.is_uniform(index) { "%group" } else { "%row" };
        let narrow = if *ty == stored { "bitcast" } else { "trunc" };
        format!(
            "  %{name}.at = getelementptr [{stride} x i8], ptr addrspace(1) %{name}.in, i32 {row}
  %{name}.stored = load {stored}, ptr addrspace(1) %{name}.at
  %{name} = {narrow} {stored} %{name}.stored to {ty}
"
        )
    }

    fn is_constant(&self, index: usize) -> bool {
        let last = self.case.operands.iter().rposition(|(_, name)| name.as_str() < "u");
        self.variant == Variant::Constant && Some(index) == last
    }

    fn is_uniform(&self, index: usize) -> bool {
        let is_scalar = self.variant == Variant::Uniform || (self.variant == Variant::Mixed && index > 0);
        is_scalar || self.case.operands[index].1.as_str() >= "u"
    }

    /// Uniform operands take one wave each.
    fn block(&self) -> usize {
        if self.variant == Variant::Uniform { self.machine.lanes() as usize } else { BLOCK }
    }

    fn groups(&self) -> usize {
        match self.variant {
            Variant::Uniform => 48,
            _ if (0..self.case.operands.len()).any(|index| self.is_uniform(index)) => 12,
            _ => 6,
        }
    }

    fn rng(&self, stream: usize) -> fastrand::Rng {
        let mut hasher = DefaultHasher::new();
        (&self.case.name, self.variant, self.machine, self.seed, stream).hash(&mut hasher);
        fastrand::Rng::with_seed(hasher.finish())
    }

    pub fn launch(&self) -> Launch {
        let (case, groups, threads) = (self.case, self.groups(), self.groups() * self.block());
        let rows = if self.variant == Variant::Uniform { groups } else { threads };
        let cells = |name: &str, count: usize| {
            let ty = case.operands.first().map_or(Type::parse("i32"), |(ty, _)| ty.clone());
            let values = if case.body.contains(name) { count * CELL_BYTES / ty.stride() } else { 0 };
            ty.buffer(values, false, &mut self.rng(usize::MAX))
        };
        let mut buffers =
            vec![vec![0; threads * case.result.stride()], cells("%global", rows), cells("%common", groups)];
        for (index, (ty, _)) in case.operands.iter().enumerate() {
            let count = if self.is_uniform(index) { groups } else { rows };
            buffers.push(ty.buffer(count, case.is_relaxed, &mut self.rng(index)));
        }
        let args = buffers.into_iter().map(Arg::Buffer).collect();
        Launch {
            kernel: self.name(),
            grid: [groups as u32, 1, 1],
            block: [self.block() as u32, 1, 1],
            lds: 0,
            args,
            ..Launch::default()
        }
    }

    /// The operands of one thread, for a report.
    pub fn describe_thread(&self, launch: &Launch, thread: usize) -> String {
        let buffers = launch.buffers().skip(3).map(|(_, bytes)| bytes);
        let operands =
            self.case.operands.iter().zip(buffers).enumerate().map(|(index, ((ty, name), bytes))| {
                if self.is_constant(index) {
                    return self.operand(index).trim().to_owned();
                }
                let row = if self.is_uniform(index) { thread / self.block() } else { thread };
                let digits =
                    bytes[row * ty.stride()..][..ty.stride()].iter().rev().map(|byte| format!("{byte:02x}"));
                format!("%{name} = 0x{}", digits.collect::<String>())
            });
        operands.collect::<Vec<_>>().join(", ")
    }

    /// The thread that owns a byte of an argument.
    pub fn thread_at(&self, arg: usize, offset: usize) -> usize {
        match arg {
            0 => offset / self.case.result.stride(),
            1 if self.variant != Variant::Uniform => offset / CELL_BYTES,
            _ => offset / CELL_BYTES * self.block(),
        }
    }
}
