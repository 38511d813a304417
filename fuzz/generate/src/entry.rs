//! The kernel or shader, which holds every statement of a case.

use arbitrary::Unstructured;
use wavecheck_case::{DEFAULT_TRIPLE, Header};
use wavecheck_ir::{AddrSpace, Attribute, Attributes, CallingConv, Module};
use wavecheck_isa::Features;

use crate::builder::{I1, I32, Spread, Ty};
use crate::generator::{Convergence, Flow, Frame, Generator};
use crate::plan::{Entry, Plan};
use crate::{Case, Feature};

pub fn write(bytes: &mut Unstructured, plan: &Plan) -> Case {
    let flow = Flow {
        control: Spread::Group,
        convergence: Convergence::Exact,
        repeats: 1,
        in_loop: false,
        may_return: true,
    };
    let triple = if plan.entry == Entry::Kernel { DEFAULT_TRIPLE } else { "amdgcn--amdpal" };
    let module = Module { triple: Some(triple.into()), ..Module::default() };
    let mut g =
        Generator::new(bytes, plan, module, Frame { is_entry: true, ..Frame::new(plan.attributes, flow) });
    g.ir.begin_function("k", &[]);
    parameters(&mut g);
    let first = g.load_input(I32);
    g.offer(first);
    g.all_statements();
    g.finish_function();

    let function = g.ir.end_function(None);
    function.attrs = plan.attributes.after(&["convergent", "nounwind"]);
    function.calling_conv =
        if let Entry::Shader(stage) = plan.entry { stage } else { CallingConv::AmdgpuKernel };
    note_plan(&mut g);
    let header = Header {
        flags: plan.flags.clone(),
        grid: Some([plan.groups, 1, 1]),
        block: Some(plan.block),
        seed: plan.input_seed,
        any_arguments: true,
        promise: Some(g.promise),
        ..Header::default()
    };
    Case { ir: g.ir.module.to_string(), machine: plan.machine, triple, header, features: g.features }
}

/// The two buffers, and a few values.
fn parameters(g: &mut Generator) {
    let is_kernel = g.plan.entry == Entry::Kernel;
    let is_preloaded = is_kernel && g.plan.machine.has(Features::KERNARG_PRELOAD) && g.dice.percent(10);
    g.note_if(is_preloaded, Feature::PreloadedArguments);
    let inreg = (is_preloaded || !is_kernel).then_some("inreg");
    let attributes = |others: &[&str]| inreg.iter().chain(others).map(|it| Attribute::keyword(it)).collect();

    // Uniform loads can go through the scalar cache only if no store may alias them.
    let promises: [&[&str]; 2] =
        if g.dice.percent(70) { [&["noalias", "readonly"], &["noalias"]] } else { [&[]; 2] };
    [g.frame.buffers.input, g.frame.buffers.output] =
        promises.map(|it| g.ir.parameter(Ty::pointer(AddrSpace::GLOBAL), Spread::Group, attributes(it)));
    g.ir.function()
        .params
        .iter_mut()
        .zip(["in", "out"])
        .for_each(|(param, name)| param.name = Some(name.into()));

    for _ in 0..g.dice.below(4) {
        let ty = match () {
            () if !is_kernel => I32.times(g.dice.range(1..=2)),
            () if g.dice.flip() => g.scalar_int_type(),
            () => argument_type(g),
        };
        let value = g.ir.parameter(ty, Spread::Group, attributes(&[]));
        g.share(value);
    }
    if is_kernel && g.dice.percent(10) {
        aggregate_parameter(g);
    }
}

/// A pointer would be one more buffer.
fn argument_type(g: &mut Generator) -> Ty {
    Some(g.any_type(8)).filter(|ty| !ty.is_pointer()).unwrap_or(I1)
}

/// A struct by value, or a vector by reference.
fn aggregate_parameter(g: &mut Generator) {
    g.note(Feature::StructArguments);
    if g.dice.flip() {
        let fields = Vec::from_iter((0..g.dice.range(2..=4)).map(|_| argument_type(g)));
        return g.ir.struct_parameter(&fields, Spread::Group).into_iter().for_each(|field| g.offer(field));
    }
    let ty = I32.times(g.dice.range(2..=8));
    let attributes =
        Attributes::from_iter([Attribute::Typed { name: "byref".into(), ty: ty.intern(&mut g.ir.module) }]);
    let pointer = g.ir.parameter(Ty::pointer(AddrSpace::CONSTANT), Spread::Group, attributes);
    let contents = g.ir.load(ty, pointer, 4);
    g.offer(contents);
}

fn note_plan(g: &mut Generator) {
    let plan @ Plan { flags, attributes, .. } = g.plan;
    for (holds, feature) in [
        (plan.threads() > plan.machine.lanes(), Feature::SeveralWaves),
        (!plan.has_full_waves(), Feature::PartialWave),
        (plan.groups > 1, Feature::SeveralGroups),
        (plan.entry != Entry::Kernel, Feature::Shader),
        (plan.machine.wave != plan.machine.facts().waves[0], Feature::OtherWaveSize),
        (flags.opt_level == Some(0), Feature::Unoptimised),
        (flags.global_isel, Feature::GlobalIsel),
        (flags.verify_machineinstrs, Feature::MachineVerifier),
        (flags.llvm_passes.is_some(), Feature::IrPasses),
        (!flags.features.is_empty(), Feature::TargetFeatures),
        (!flags.options.is_empty(), Feature::Options),
        (attributes.waves_per_eu.is_some(), Feature::WavesPerEu),
        (attributes.agpr_alloc.is_some(), Feature::AgprAlloc),
        (attributes.flushes.is_some(), Feature::FlushedDenormals),
    ] {
        g.note_if(holds, feature);
    }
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
