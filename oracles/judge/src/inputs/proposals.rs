//! Makes candidates: first guesses, changes that aim at one line of the program, and variations of the data.

use fastrand::Rng;
use wavecheck_ir::{Function, Param};
use wavecheck_launch::{Element, Generated, Space, Values};

use super::candidate::{Candidate, Choice, Template};
use super::flow::Inputs;
use super::hints::{Hints, range_of};
use super::shape::{Bounds, DEFAULT_BLOCK};
use super::signature::{Leaf, LeafKind};

/// The first sizes of memory, in bytes. Each grows if a run overruns it.
pub(super) const BUFFER_BYTES: usize = 64 << 10;
const LDS_BYTES: usize = 4 << 10;
const STACK_BYTES: usize = 256;
pub(crate) const DYNAMIC_LDS_BYTES: u32 = 16 << 10;
/// How far apart the pointers of a function's callers lie at first, and those in an array of pointers.
const POINTER_STRIDE: u64 = 64;
const POINTERS: usize = 1024;

/// First guesses at the integers that steer a kernel: the first one's value, and the step to the next.
/// Strides mostly follow sizes and must not be smaller. Multiples of 16 keep wide accesses aligned.
pub(crate) const SIZES: [(u64, u64); 4] = [(3, 1), (64, 16), (208, 16), (1040, 16)];
const ROUND_NUMBERS: [u64; 20] =
    [0, 1, 1, 1, 2, 3, 4, 8, 16, 16, 32, 48, 64, 96, 128, 256, 512, 1024, 2048, 4112];
const GRIDS: [[u32; 3]; 6] = [[1, 1, 1], [2, 1, 1], [2, 2, 1], [2, 2, 2], [5, 1, 1], [17, 1, 1]];
const FLOATS: [Element; 5] = [Element::F32, Element::F16, Element::Bf16, Element::F8, Element::F64];
const INTEGERS: [Element; 4] = [Element::I32, Element::I64, Element::I16, Element::I8];
/// Lanes that make a call under a partial EXEC. Lane 0 is out, and each half of each wave size has some in.
pub(crate) const SOME_LANES: u64 = 0x9d3a_56c6_b2e9_c75a;

/// Which of a call's arguments differ between its lanes. A kernel's never do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Divergence {
    pub numbers: bool,
    pub pointers: bool,
}

pub(crate) struct Proposals<'a> {
    pub template: &'a Template<'a>,
    pub function: &'a Function,
    pub hints: &'a Hints,
    pub bounds: Bounds,
    /// The threads that call a function which is not a kernel.
    pub callers: Option<u32>,
    pub dynamic_lds: u32,
    pub seed: u64,
}

impl Proposals<'_> {
    /// The leaves that the search may change, and that are among these inputs.
    pub fn free_leaves(&self, inputs: Inputs) -> impl Iterator<Item = (usize, &Leaf)> {
        let leaves = self.template.leaves.iter().enumerate();
        leaves.filter(move |(index, leaf)| {
            !self.template.is_given(leaf.arg) && inputs.meets(leaf.input(*index))
        })
    }

    pub fn param(&self, leaf: &Leaf) -> &Param {
        &self.function.params[leaf.arg]
    }

    /// Whether the search can change any of these inputs.
    pub fn can_change(&self, inputs: Inputs) -> bool {
        let given = self.template.given;
        let is_kernel = self.callers.is_none();
        self.free_leaves(inputs).next().is_some()
            || (inputs.meets(Inputs::GRID) && given.grid.is_none() && is_kernel)
            || (inputs.meets(Inputs::BLOCK)
                && given.block.is_none()
                && is_kernel
                && self.bounds.required.is_none())
    }

    pub fn first_guess(&self, (first, step): (u64, u64), divergence: Divergence) -> Candidate {
        let mut next = (first..).step_by(step as usize);
        let choice = |(index, leaf): (usize, &Leaf)| {
            let may_diverge = self.callers.is_some() && !self.param(leaf).attrs.has("inreg");
            match leaf.kind {
                LeafKind::Fixed { value, .. } => Choice::Literal(value.into()),
                LeafKind::Pointer(space) => {
                    Choice::Memory(self.memory(index, space, may_diverge && divergence.pointers))
                }
                LeafKind::Number { .. } if may_diverge && divergence.numbers => {
                    Choice::Divergent(self.numbers(index, Values::Small))
                }
                LeafKind::Number { element, count: 1, .. } if !element.is_float() => {
                    let steers = self.hints.steering.meets(Inputs::value(index));
                    self.literal(
                        leaf,
                        if steers { next.next().unwrap_or(first) } else { 3 + index as u64 % 13 },
                    )
                }
                LeafKind::Number { .. } => Choice::Uniform(self.numbers(index, Values::Positive)),
            }
        };
        let given = self.template.given;
        let whole = self.callers.map_or(self.bounds.whole(), |callers| [callers, 1, 1]);
        Candidate {
            grid: given.grid.map_or([1; 3], |grid| grid.0),
            block: given.block.map_or(whole, |block| block.0),
            lds: given.lds.unwrap_or(self.dynamic_lds),
            exec: given.exec,
            choices: self.template.leaves.iter().enumerate().map(choice).collect(),
        }
    }

    /// An integer, moved into the range that its parameter promises.
    pub fn literal(&self, leaf: &Leaf, value: u64) -> Choice {
        Choice::Literal(match range_of(&self.param(leaf).attrs) {
            Some((low, high)) if low < high => {
                (low + (i128::from(value as i64) - low).rem_euclid(high - low)) as u64
            }
            Some((low, high)) if (high..low).contains(&(value as i64).into()) => low as u64,
            _ => value,
        })
    }

    fn numbers(&self, index: usize, values: Values) -> Generated {
        let leaf = &self.template.leaves[index];
        let LeafKind::Number { element, bits, count } = leaf.kind else { unreachable!("it is a number") };
        let array = Generated { values, bits, seed: self.seed, ..Generated::new(element, count) };
        match range_of(&self.param(leaf).attrs) {
            Some((low, high)) => {
                let last = high.wrapping_sub(1);
                let among =
                    [low, last, if low < high { low.midpoint(last) } else { low }].map(|it| it as u64).into();
                Generated { values: Values::Among, among, ..array }
            }
            None => array,
        }
    }

    fn memory(&self, index: usize, space: Space, is_divergent: bool) -> Generated {
        let (hints, attributes) =
            (&self.hints.leaves[index], &self.param(&self.template.leaves[index]).attrs);
        let in_lds =
            self.template.leaves.iter().filter(|leaf| leaf.kind == LeafKind::Pointer(Space::Lds)).count();
        let promised =
            ["dereferenceable", "dereferenceable_or_null"].iter().filter_map(|name| attributes.int(name));
        let align = attributes.int("align").unwrap_or(1).min(1 << 16);
        let stride = if is_divergent && space != Space::Stack { POINTER_STRIDE.max(align) } else { 0 };
        // Buffers start 256 bytes before a multiple of any larger alignment.
        let offset = if align > 256 && space == Space::Global { 256 } else { 0 };
        let least = promised.max().unwrap_or(0).min(1 << 24) + offset + 64 * stride;
        let size = match space {
            Space::Global | Space::Constant32 => BUFFER_BYTES,
            Space::Lds => LDS_BYTES.min(self.template.spare_lds as usize / (2 * in_lds)),
            Space::Stack => STACK_BYTES,
        };
        let array = |element: Option<Element>, size: usize| {
            // Where nothing is known, any bits will do, and those that differ most tell most.
            let values = if element.is_some() { Values::Small } else { Values::Random };
            let element = element.unwrap_or(Element::I32);
            Generated { values, seed: self.seed, ..Generated::new(element, size.div_ceil(element.size())) }
        };
        let mut array = match hints.element() {
            Some(Element::Ptr) => {
                let pointee = array(hints.pointee(), BUFFER_BYTES + POINTERS * POINTER_STRIDE as usize);
                let to = Some(Box::new(Generated { stride: POINTER_STRIDE, ..pointee }));
                Generated { to, ..array(Some(Element::Ptr), size.min(8 * POINTERS).max(least as usize)) }
            }
            None if let Some(bits) = hints.narrow => Generated {
                bits: Some(bits),
                values: Values::Random,
                ..array(Some(Element::integer(bits)), size.max(least as usize))
            },
            element => array(element, size.max(least as usize)),
        };
        (array.offset, array.stride) = (offset, stride);
        array
    }

    /// Changes some of these inputs. It says whether there were any to change.
    pub fn mutate(&self, candidate: &mut Candidate, inputs: Inputs, rng: &mut Rng) -> bool {
        let leaves = Vec::from_iter(self.free_leaves(inputs).map(|(index, _)| index));
        let shapes = [Inputs::GRID, Inputs::BLOCK].map(|shape| self.can_change(inputs & shape));
        if shapes.contains(&true) && (leaves.is_empty() || rng.u8(..6) == 0) {
            if shapes[0] && (!shapes[1] || rng.u8(..4) != 0) {
                candidate.grid = GRIDS[rng.usize(..GRIDS.len())];
            } else {
                candidate.block = self.other_block(inputs, rng);
            }
            return true;
        }
        // One change tips one comparison, and many at once may meet several conditions.
        let chosen = match rng.u8(..4) {
            0 => leaves.clone(),
            turn => rng.choose_multiple(leaves.iter().copied(), if turn == 1 { 2 } else { 1 }),
        };
        let prefers_constants = rng.bool();
        chosen.into_iter().for_each(|index| self.mutate_leaf(candidate, index, prefers_constants, rng));
        !leaves.is_empty()
    }

    fn other_block(&self, inputs: Inputs, rng: &mut Rng) -> [u32; 3] {
        let threads = [self.bounds.most, 512, 256, 128, DEFAULT_BLOCK, 32, 16][rng.usize(..7)];
        let row = self.bounds.nearest(threads);
        if inputs.meets(Inputs::BLOCK_ROWS) && rng.u8(..4) != 0 { folded(row, rng.u32(1..=2)) } else { row }
    }

    fn mutate_leaf(&self, candidate: &mut Candidate, index: usize, prefers_constants: bool, rng: &mut Rng) {
        let (leaf, constants) = (&self.template.leaves[index], &self.hints.leaves[index].constants);
        let constant = rng.choice(constants).copied().filter(|_| prefers_constants || rng.u8(..3) == 0);
        let others = Vec::from_iter(candidate.choices.iter().filter_map(|it| match *it {
            Choice::Literal(value) => Some(value),
            _ => None,
        }));
        let threads = u64::from(candidate.block.iter().product::<u32>());
        let choice = &mut candidate.choices[index];
        match (constant, &mut *choice, leaf.kind) {
            (Some(constant), Choice::Literal(_) | Choice::Uniform(_), LeafKind::Number { count: 1, .. }) => {
                *choice = self.literal(leaf, constant);
            }
            (None, &mut Choice::Literal(old), LeafKind::Number { element, .. }) if !element.is_float() => {
                let [a, b] = [(); 2].map(|()| rng.choice(&others).copied().unwrap_or(old));
                let related =
                    [a, a.wrapping_mul(b), old.wrapping_mul(2), old / 2, threads, old.wrapping_neg()];
                let value = if rng.u8(..3) == 0 { rng.choice(related) } else { rng.choice(ROUND_NUMBERS) };
                *choice = self.literal(leaf, value.unwrap_or(old));
            }
            (_, Choice::Literal(_), _) => *choice = Choice::Uniform(self.numbers(index, Values::Small)),
            (_, Choice::Memory(array), _) if constant.is_none() && array.to.is_none() && rng.u8(..4) == 0 => {
                let elements = if rng.bool() { &FLOATS[..] } else { &INTEGERS };
                let element = rng.choice(elements).unwrap_or(&array.element);
                (array.count, array.element, array.values) =
                    (array.size() / element.size(), *element, Values::Small);
                array.among.clear();
            }
            _ => choice.data_mut().into_iter().for_each(|array| self.redraw(array, leaf, constant, rng)),
        }
    }

    fn redraw(&self, array: &mut Generated, leaf: &Leaf, constant: Option<u64>, rng: &mut Rng) {
        array.seed = rng.u16(..).into();
        if range_of(&self.param(leaf).attrs).is_some() {
            return;
        }
        let styles =
            [Values::Small, Values::Positive, Values::Positive, Values::Ascending, Values::Ascending];
        let rare = [Values::Zero, Values::Edges, Values::Random];
        let styles = if rng.u8(..4) == 0 { &rare[..] } else { &styles };
        (array.values, array.among) = match constant {
            Some(constant) => (if rng.bool() { Values::Among } else { array.values }, vec![constant]),
            None => (*rng.choice(styles).unwrap_or(&array.values), Vec::new()),
        };
        array.max = rng.choice([1, 1, 3, 16, 64, 255, 1000]).filter(|_| !array.element.is_float());
    }

    /// Changes what would keep threads from storing to one address: strides, indices and pointers.
    pub fn separate(&self, candidate: &mut Candidate, inputs: Inputs, rng: &mut Rng) -> bool {
        let before = candidate.clone();
        let is_stride = |index: &usize| !self.hints.compared.meets(Inputs::value(*index));
        let integers = self.free_leaves(inputs).map(|(index, _)| index);
        let integers = integers.filter(|&index| matches!(before.choices[index], Choice::Literal(_)));
        let (mut strides, sizes): (Vec<_>, Vec<_>) = integers.partition(is_stride);
        // The last stride is the innermost more often than the first is.
        if rng.u8(..4) != 0 {
            strides.reverse();
        }
        let (radix, mut stride) = ([16, 32, 64, 128, 256, 1024][rng.usize(..6)], 1u64);
        for &index in sizes.iter().filter(|_| !strides.is_empty()) {
            if matches!(before.choices[index], Choice::Literal(size) if size > radix) {
                candidate.choices[index] = self.literal(&self.template.leaves[index], radix);
            }
        }
        stride *= if rng.u8(..3) == 0 { radix } else { 1 };
        for index in strides {
            candidate.choices[index] = self.literal(&self.template.leaves[index], stride);
            stride = stride.saturating_mul(radix);
        }
        for (index, leaf) in
            self.template.leaves.iter().enumerate().filter(|(_, it)| !self.template.is_given(it.arg))
        {
            let (is_pointer, is_index) =
                (inputs.meets(Inputs::value(index)), inputs.meets(leaf.input(index)));
            match &mut candidate.choices[index] {
                Choice::Memory(array) | Choice::Divergent(array)
                    if is_index && array.to.is_none() && rng.bool() =>
                {
                    (array.values, array.max) = (Values::Ascending, rng.choice([1, 1, 4, 16]));
                    array.among.clear();
                }
                Choice::Memory(array) if is_pointer && (1..1 << 14).contains(&array.stride) => {
                    array.stride *= 4
                }
                _ => {}
            }
        }
        *candidate != before
    }

    /// The same launch for one thread, if the function allows that.
    pub fn alone(&self, candidate: &Candidate) -> Option<Candidate> {
        match (self.callers, self.template.given) {
            (Some(callers), given) if given.exec.is_none() => {
                Some(Candidate { exec: Some(1 << (callers / 2)), ..candidate.clone() })
            }
            (None, given) if given.block.is_none() => {
                let grid = given.grid.map_or([1; 3], |grid| grid.0);
                Some(Candidate { block: self.bounds.nearest(1), grid, ..candidate.clone() })
            }
            _ => None,
        }
    }

    /// The same call from two lanes at a time.
    pub fn in_pairs_of_lanes(&self, candidate: &Candidate) -> Vec<Candidate> {
        let lanes = self.callers.filter(|_| self.template.given.exec.is_none()).unwrap_or(0).min(32);
        let pairs = [1, 3]
            .into_iter()
            .flat_map(|distance| (0..lanes).map(move |lane| 1 << lane | 1 << ((lane + distance) % lanes)));
        pairs.map(|exec| Candidate { exec: Some(exec), ..candidate.clone() }).collect()
    }

    /// Other shapes that show whether the ids of workgroups and threads are right in each dimension.
    pub fn reshaped(&self, candidate: &Candidate) -> Vec<Candidate> {
        let is_free = |shape| self.hints.used.meets(shape) && self.can_change(shape);
        let grids = [[2, 2, 2], [2, 1, 1]].into_iter().filter(|_| is_free(Inputs::GRID));
        let has_rows = is_free(Inputs::BLOCK) && self.hints.used.meets(Inputs::BLOCK_ROWS);
        let blocks = [2, 1].into_iter().filter(|_| has_rows).map(|axes| folded(candidate.block, axes));
        let grids = grids.map(|grid| Candidate { grid, ..candidate.clone() });
        grids.chain(blocks.map(|block| Candidate { block, ..candidate.clone() })).collect()
    }

    /// The same launch on other values, for all inputs but `kept`. Edge values include the program's constants,
    /// and those that are `wished`.
    pub fn varied(
        &self,
        candidate: &Candidate,
        values: Values,
        kept: Inputs,
        seed: u64,
        wished: &[u64],
    ) -> Candidate {
        let mut varied = candidate.clone();
        for (index, leaf) in
            self.free_leaves(self.hints.used).filter(|(index, it)| !kept.meets(it.input(*index)))
        {
            let choice = &mut varied.choices[index];
            if let Choice::Literal(_) = choice {
                *choice = Choice::Uniform(self.numbers(index, values));
            }
            let Some(array) = choice.data_mut() else { continue };
            array.seed = self.seed.wrapping_add(seed);
            if range_of(&self.param(leaf).attrs).is_none() {
                let among = self.hints.leaves[index]
                    .constants
                    .iter()
                    .chain(wished)
                    .filter(|_| values == Values::Edges);
                (array.values, array.among, array.max) = (values, among.copied().collect(), None);
            }
            // Integers in memory may be floats that the program unpacks by hand. The bits of well-scaled
            // `bfloat`s are moderate numbers as `half`s and `float`s too.
            let is_memory = matches!(leaf.kind, LeafKind::Pointer(_)) && array.to.is_none();
            if values == Values::Scaled && is_memory && !array.element.is_float() {
                (array.count, array.element) = (array.size().div_ceil(2), Element::Bf16);
            }
        }
        varied
    }
}

/// A row of threads, folded into two dimensions or three as far as its size allows.
fn folded(block: [u32; 3], further_axes: u32) -> [u32; 3] {
    let threads = block.iter().product::<u32>();
    let height = 1 << threads.trailing_zeros().min(threads.ilog2() / 2);
    let depth = if further_axes == 2 { height.min(2) } else { 1 };
    [threads / height, height / depth, depth]
}
