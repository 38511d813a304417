//! Each target's caches, as the "Memory Model" sections of AMDGPUUsage describe them.

use wavecheck_isa::{self as isa, Arch, Flags, KernelDescriptor, Mem, Opcode, Target};

use crate::facts::ordering::{Kind, Order, Scope};
use crate::program::Step;

/// The code sequences of some targets.
struct Row {
    archs: &'static [Arch],
    /// The narrowest scope whose release needs a write-back.
    writes_back_from: Option<Scope>,
    /// If there are two invalidations: the outer one, which comes first, and the scope that the inner one
    /// serves without it.
    outer_cache: Option<(Mem, Scope)>,
    bits: Bits,
    /// Whether a kernel's workgroup may run on compute units with different vector caches.
    spans_caches: fn(&KernelDescriptor) -> bool,
    /// Whether such a workgroup has no LDS.
    spanning_forbids_lds: bool,
    /// Whether a release to the workgroup waits for global memory even if it has one cache, and an acquire.
    always_waits: [bool; 2],
    has_clusters: bool,
}

/// How an instruction names a scope.
#[derive(Clone, Copy, PartialEq)]
enum Bits {
    /// `glc` takes a load past the caches. Other accesses always go there.
    Glc,
    /// The same, but `glc` takes a load past only the first cache, and `dlc` past the second.
    GlcAndDlc,
    /// `sc0` and `sc1`.
    Sc,
    /// `scope:`.
    Field,
}

const VEGA: Row = Row {
    archs: &[Arch::Vega, Arch::Cdna1],
    writes_back_from: None,
    outer_cache: None,
    bits: Bits::Glc,
    spans_caches: |descriptor| descriptor.tg_split,
    spanning_forbids_lds: true,
    always_waits: [false, false],
    has_clusters: false,
};

const RDNA3: Row = Row {
    archs: &[Arch::Rdna3],
    outer_cache: Some((Mem::BufferGl1Inv, Scope::Workgroup)),
    spans_caches: |descriptor| descriptor.workgroup_processor_mode,
    spanning_forbids_lds: false,
    always_waits: [true, false],
    ..VEGA
};

const ROWS: &[Row] = &[
    // "Memory Model GFX6-GFX9"
    VEGA,
    // "Memory Model GFX90A"
    Row {
        archs: &[Arch::Cdna2],
        writes_back_from: Some(Scope::System),
        outer_cache: Some((Mem::BufferInvl2, Scope::Agent)),
        ..VEGA
    },
    // "Memory Model GFX942"
    Row { archs: &[Arch::Cdna3, Arch::Cdna4], writes_back_from: Some(Scope::Agent), bits: Bits::Sc, ..VEGA },
    // "Memory Model GFX10-GFX11"
    Row { archs: &[Arch::Rdna1, Arch::Rdna2], bits: Bits::GlcAndDlc, ..RDNA3 },
    RDNA3,
    // "Memory Model GFX12"
    Row {
        archs: &[Arch::Rdna4],
        writes_back_from: Some(Scope::System),
        bits: Bits::Field,
        spans_caches: |descriptor| descriptor.workgroup_processor_mode,
        spanning_forbids_lds: false,
        always_waits: [true, false],
        ..VEGA
    },
    // "Memory Model GFX125x"
    Row {
        archs: &[Arch::Cdna5],
        writes_back_from: Some(Scope::Agent),
        outer_cache: None,
        bits: Bits::Field,
        spans_caches: |_| false,
        spanning_forbids_lds: false,
        always_waits: [true, true],
        has_clusters: true,
    },
];

/// The caches as one function sees them.
pub(super) struct Caches {
    row: &'static Row,
    /// Whether its workgroup spans caches. It is `None` if its kernels do not say, or disagree.
    spans_caches: Option<bool>,
    /// Whether its workgroup is a single wave, which a compiler may treat as such.
    is_one_wave: bool,
}

/// What a release or an acquire comes to on a target.
#[derive(Clone, Copy, Default)]
pub(super) struct Demand {
    pub waits_for_global: bool,
    pub waits_for_lds: bool,
    /// The scope of the write-back or invalidation, or `Wave` if none is needed.
    pub cache_scope: Scope,
}

/// What a cache instruction does.
#[derive(Clone, Copy)]
pub(super) enum CacheOperation {
    WriteBack(Scope),
    Invalidate(Scope),
    /// An invalidation that serves a scope only together with the next.
    InvalidateOuter,
}

/// How far the caches have been invalidated.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Freshness {
    pub scope: Scope,
    pub has_outer: bool,
}

impl Caches {
    /// `kernels` are those that can reach the function.
    pub fn new<'a>(
        target: Target,
        kernels: impl IntoIterator<Item = &'a KernelDescriptor>,
        is_one_wave: bool,
    ) -> Option<Self> {
        let row = ROWS.iter().find(|row| row.archs.contains(&target.arch()))?;
        let mut modes = kernels.into_iter().map(row.spans_caches);
        let spans_caches = modes.next().filter(|&first| modes.all(|mode| mode == first));
        Some(Self { row, spans_caches, is_one_wave })
    }

    /// The scope that hardware must serve for one of the IR's.
    pub fn effective(&self, scope: Scope) -> Scope {
        match scope {
            Scope::Workgroup if self.is_one_wave => Scope::Wave,
            Scope::Cluster if !self.row.has_clusters => Scope::Agent,
            scope => scope,
        }
    }

    /// The widest scope whose threads all use the same vector cache.
    fn within_one_cache(&self) -> Scope {
        if self.spans_caches == Some(true) { Scope::Wave } else { Scope::Workgroup }
    }

    /// Whether a flat access is known to be able to reach LDS, which a split workgroup does not have.
    pub fn has_flat_lds(&self) -> bool {
        !self.row.spanning_forbids_lds || self.spans_caches == Some(false)
    }

    pub fn release(&self, order: Order) -> Demand {
        let writes_back = self.row.writes_back_from.is_some_and(|from| self.effective(order.scope) >= from);
        self.demand(order, self.row.always_waits[0], writes_back)
    }

    pub fn acquire(&self, order: Order) -> Demand {
        self.demand(order, self.row.always_waits[1], self.effective(order.scope) > self.within_one_cache())
    }

    fn demand(&self, order: Order, always_waits: bool, needs_cache_operation: bool) -> Demand {
        let scope = self.effective(order.scope);
        let is_split = self.row.spanning_forbids_lds && self.spans_caches == Some(true);
        match scope {
            Scope::Wave => Demand::default(),
            _ => Demand {
                waits_for_global: order.global && (always_waits || scope > self.within_one_cache()),
                waits_for_lds: order.lds && !is_split,
                cache_scope: if order.global && needs_cache_operation { scope } else { Scope::Wave },
            },
        }
    }

    /// The scope that an instruction's bits name, where that is how the target names them.
    fn named_scope(&self, step: &Step) -> Scope {
        match (self.row.bits, step.has_flag(Flags::GLC), step.has_flag(Flags::SC1)) {
            (Bits::Glc | Bits::GlcAndDlc, ..) | (Bits::Sc, true, true) => Scope::System,
            (Bits::Sc, false, true) => Scope::Agent,
            (Bits::Sc, true, false) => Scope::Workgroup,
            (Bits::Sc, false, false) => Scope::Wave,
            (Bits::Field, ..) => match step.inst.mods.scope {
                isa::Scope::Cu => Scope::Wave,
                isa::Scope::Se => Scope::Cluster,
                isa::Scope::Device => Scope::Agent,
                isa::Scope::System => Scope::System,
            },
        }
    }

    /// The widest scope at which an access to global memory is coherent.
    pub fn coherence(&self, step: &Step, kind: Kind) -> Scope {
        let scope = match (self.row.bits, kind) {
            (Bits::Glc | Bits::GlcAndDlc, Kind::Load) if !step.has_flag(Flags::GLC) => Scope::Wave,
            (Bits::GlcAndDlc, Kind::Load) if !step.has_flag(Flags::DLC) => Scope::Workgroup,
            // An update's `sc0` only says that it returns.
            (Bits::Sc, Kind::Update) if step.has_flag(Flags::SC1) => Scope::System,
            (Bits::Sc, Kind::Update) => Scope::Agent,
            _ => self.named_scope(step),
        };
        scope.max(self.within_one_cache())
    }

    /// Whether a load or a store has bits that a compiler does not put on an ordinary one.
    pub fn is_marked(&self, step: &Step) -> bool {
        step.has_flag(Flags::GLC) || step.has_flag(Flags::SC1) || step.inst.mods.scope >= isa::Scope::Device
    }

    /// In the order in which they happen.
    pub fn operations(&self, step: &Step) -> impl Iterator<Item = CacheOperation> + use<> {
        use Mem::{
            BufferGl0Inv, BufferInv, BufferWbinvl1, BufferWbinvl1Vol, BufferWbl2, GlobalInv, GlobalWb,
            GlobalWbinv,
        };
        let (write_back, invalidate) = (CacheOperation::WriteBack, CacheOperation::Invalidate);
        let operations = match step.opcode() {
            Opcode::Mem(op) if self.row.outer_cache.is_some_and(|(outer, _)| op == outer) => {
                [Some(CacheOperation::InvalidateOuter), None]
            }
            Opcode::Mem(BufferWbl2 | GlobalWb) => [Some(write_back(self.named_scope(step))), None],
            Opcode::Mem(BufferWbinvl1 | BufferWbinvl1Vol | BufferInv | BufferGl0Inv | GlobalInv) => {
                [Some(invalidate(self.named_scope(step))), None]
            }
            Opcode::Mem(GlobalWbinv) => [invalidate, write_back].map(|it| Some(it(self.named_scope(step)))),
            _ => [None, None],
        };
        operations.into_iter().flatten()
    }

    pub fn apply(&self, freshness: &mut Freshness, operation: CacheOperation) {
        match operation {
            CacheOperation::InvalidateOuter => freshness.has_outer = true,
            CacheOperation::Invalidate(scope) => {
                let alone =
                    self.row.outer_cache.filter(|_| !freshness.has_outer).map_or(scope, |(_, scope)| scope);
                freshness.scope = freshness.scope.max(alone);
            }
            CacheOperation::WriteBack(_) => {}
        }
    }
}
