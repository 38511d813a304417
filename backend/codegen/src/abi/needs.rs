//! What each function, with all that it calls, needs from the kernel that it runs in.

use cranelift_entity::SecondaryMap;
use wavecheck_ir::{self as ir, AddrSpace, CastOp, FuncId, Op};
use wavecheck_isa::{Features, Reg, Target};

/// A scalar that the dispatch provides, and that calls pass on without the IR showing it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    DispatchPtr,
    QueuePtr,
    ImplicitArgs,
    DispatchId,
    WorkgroupX,
    WorkgroupY,
    WorkgroupZ,
}

/// Each input, the intrinsic that reads it, and the register in which a call passes it.
const INPUTS: [(Input, &str, Reg); 7] = [
    (Input::DispatchPtr, "dispatch.ptr", Reg::sgprs(4, 2)),
    (Input::QueuePtr, "queue.ptr", Reg::sgprs(6, 2)),
    (Input::ImplicitArgs, "implicitarg.ptr", Reg::sgprs(8, 2)),
    (Input::DispatchId, "dispatch.id", Reg::sgprs(10, 2)),
    (Input::WorkgroupX, "workgroup.id.x", Reg::sgpr(12)),
    (Input::WorkgroupY, "workgroup.id.y", Reg::sgpr(13)),
    (Input::WorkgroupZ, "workgroup.id.z", Reg::sgpr(14)),
];

impl Input {
    pub const COUNT: usize = INPUTS.len();
    pub const WORKGROUP_IDS: [Self; 3] = [Self::WorkgroupX, Self::WorkgroupY, Self::WorkgroupZ];

    /// The input that an intrinsic reads, given its name after `llvm.amdgcn.`.
    pub fn read_by(name: &str) -> Option<Self> {
        INPUTS.iter().find(|(_, intrinsic, _)| *intrinsic == name).map(|&(input, ..)| input)
    }

    /// Whether it is in a numbered SGPR, rather than in a `ttmp` register that every function can read.
    pub fn is_passed_on(self, target: Target) -> bool {
        !(target.has(Features::ARCHITECTED_SGPRS) && Self::WORKGROUP_IDS.contains(&self))
    }

    /// Where a call passes it.
    pub fn register(self) -> Reg {
        INPUTS[self as usize].2
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Needs {
    inputs: u8,
    /// How many dimensions of the work-item id, from x on.
    pub workitem_dimensions: u8,
    /// Flat pointers may lead to private memory.
    pub flat_scratch: bool,
    /// The function itself makes a call.
    pub makes_calls: bool,
}

impl Needs {
    /// What a function that cannot be seen may need.
    pub const UNKNOWN: Self =
        Self { inputs: u8::MAX, workitem_dimensions: 3, flat_scratch: true, makes_calls: false };

    pub fn infer(module: &ir::Module, graph: &ir::CallGraph) -> SecondaryMap<FuncId, Self> {
        let mut needs = SecondaryMap::with_default(Self::UNKNOWN);
        for (id, function) in module.definitions() {
            needs[id] = Self::own(module, function);
            if graph.calls_unknown(id) {
                needs[id].include(Self::UNKNOWN);
            }
        }
        for component in graph.sccs() {
            let mut joint = Self::default();
            for &member in component {
                joint.include(needs[member]);
                graph.callees(member).iter().for_each(|&callee| joint.include(needs[callee]));
            }
            component.iter().for_each(|&member| needs[member].include(joint));
        }
        needs
    }

    pub fn has(self, input: Input) -> bool {
        self.inputs >> input as u8 & 1 != 0
    }

    pub fn inputs(self) -> impl Iterator<Item = Input> {
        INPUTS.into_iter().map(|(input, ..)| input).filter(move |&input| self.has(input))
    }

    /// The dimension that an intrinsic reads, given its name after `llvm.amdgcn.`.
    pub fn workitem_dimension(name: &str) -> Option<u8> {
        ["workitem.id.x", "workitem.id.y", "workitem.id.z"]
            .into_iter()
            .zip(0..)
            .find(|(n, _)| *n == name)
            .map(|(_, d)| d)
    }

    fn own(module: &ir::Module, function: &ir::Function) -> Self {
        let mut needs = Self::default();
        for inst in function.insts() {
            match &function[inst].op {
                &Op::Cast { op: CastOp::AddrSpaceCast, value } => {
                    let space = module.types.addr_space(module.type_of(function, value));
                    needs.flat_scratch |= space == Some(AddrSpace::PRIVATE);
                }
                Op::Call(call) if call.as_asm().is_none() => match module.intrinsic(call) {
                    Some(name) => needs.note_intrinsic(name.trim_start_matches("llvm.amdgcn.")),
                    None => needs.makes_calls = true,
                },
                _ => {}
            }
        }
        needs
    }

    fn note_intrinsic(&mut self, name: &str) {
        if let Some(input) = Input::read_by(name) {
            self.inputs |= 1 << input as u8;
        } else if let Some(dimension) = Self::workitem_dimension(name) {
            self.workitem_dimensions = self.workitem_dimensions.max(dimension + 1);
        }
    }

    fn include(&mut self, callee: Self) {
        self.inputs |= callee.inputs;
        self.workitem_dimensions = self.workitem_dimensions.max(callee.workitem_dimensions);
        self.flat_scratch |= callee.flat_scratch;
    }
}
