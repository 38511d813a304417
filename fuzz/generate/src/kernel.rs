//! The kernel, which holds every statement of a case.

use std::fmt;

use arbitrary::Unstructured;

use crate::buffers::Buffers;
use crate::generator::{Convergence, Flow, Frame, Generator};
use crate::plan::Plan;
use crate::text::{I32, Spread, Value};
use crate::{Case, Feature};
use wavecheck_isa::Features;

pub fn write(bytes: &mut Unstructured, plan: &Plan) -> Case {
    let flow = Flow {
        control: Spread::Group,
        convergence: Convergence::Exact,
        repeats: 1,
        in_loop: false,
        may_return: true,
    };
    let buffers = Buffers::new(Spread::Group, Spread::Group);
    let frame = Frame { is_kernel: true, ..Frame::new(plan.attributes, buffers, flow) };
    let mut g = Generator::new(bytes, plan, frame);
    let outer = g.ir.begin_function();
    let scalars: Vec<_> = (0..g.dice.below(4)).map(|_| scalar_parameter(&mut g)).collect();
    // Uniform loads can go through the scalar cache only if no store may alias them.
    let (input, output) = if g.dice.percent(70) { (" noalias readonly", " noalias") } else { ("", "") };

    let is_preloaded = plan.machine.has(Features::KERNARG_PRELOAD) && g.dice.percent(10);
    g.note_if(is_preloaded, Feature::PreloadedArguments);
    let inreg = if is_preloaded { " inreg" } else { "" };

    let first = g.load_input(I32);
    g.offer(first);
    g.all_statements();
    g.finish_function();

    let scalars = fmt::from_fn(|f| {
        scalars.iter().try_for_each(|scalar| write!(f, ", {}{inreg} {}", scalar.ty, scalar.bare()))
    });
    let parameters =
        format_args!("ptr addrspace(1){inreg}{input} %in, ptr addrspace(1){inreg}{output} %out{scalars}");
    let header = format_args!("amdgpu_kernel void @k({parameters}) convergent nounwind{}", plan.attributes);
    g.ir.end_function(header, outer);
    note_plan(&mut g);
    Case {
        ir: g.ir.finish(),
        machine: plan.machine,
        flags: plan.flags,
        passes: plan.passes,
        grid: [plan.groups, 1, 1],
        block: plan.block,
        input_seed: plan.input_seed,
        expectation: g.expectation,
        features: g.features,
    }
}

fn scalar_parameter(g: &mut Generator) -> Value {
    let ty = g.scalar_int_type();
    let parameter = g.ir.fresh(ty, Spread::Group);
    g.share(parameter);
    parameter
}

fn note_plan(g: &mut Generator) {
    let plan = g.plan;
    g.note_if(plan.threads() > plan.machine.lanes(), Feature::SeveralWaves);
    g.note_if(!plan.threads().is_multiple_of(plan.machine.lanes()), Feature::PartialWave);
    g.note_if(plan.groups > 1, Feature::SeveralGroups);
    g.note_if(plan.machine.wave != plan.machine.facts().waves[0], Feature::OtherWaveSize);
    g.note_if(plan.flags.opt_level == 0, Feature::Unoptimised);
    g.note_if(plan.flags.global_isel, Feature::GlobalIsel);
    g.note_if(plan.flags.verify_machine_code, Feature::MachineVerifier);
    g.note_if(plan.passes.llvm.is_some(), Feature::IrPasses);
    g.note_if(plan.attributes.waves_per_eu.is_some(), Feature::WavesPerEu);
    g.note_if(plan.attributes.agpr_alloc.is_some(), Feature::AgprAlloc);
}

impl Generator<'_, '_> {
    /// Returns from the function, storing whatever its results do not carry.
    pub fn finish_function(&mut self) {
        self.return_owing(0);
    }

    /// Returns, having stored what is owed from this position of the pool on.
    pub fn return_owing(&mut self, from: usize) {
        let results: Vec<_> = self.frame.results.clone().into_iter().map(|ty| self.operand(ty)).collect();
        self.settle(from);
        self.ir.ret(&results);
    }
}
