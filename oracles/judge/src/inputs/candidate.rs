//! One point of the search: a choice for each leaf, and the launch's shape.

use wavecheck_interp::Overrun;
use wavecheck_launch::{
    ArgSpec, Contents, Dimensions, Element, FieldSpec, Generated, Launch, LaunchSpec, Origin, Space,
};

use super::signature::{Leaf, LeafKind};

/// How large the search lets one buffer and one thread's region on the stack become.
const MAX_BUFFER_BYTES: usize = 16 << 20;
const MAX_STACK_BYTES: usize = 16 << 10;
/// A pointer is moved into its buffer by a multiple of this, which keeps it as aligned as it was.
const POINTER_STEP: u64 = 256;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Candidate {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub lds: u32,
    pub exec: Option<u64>,
    /// One for each leaf.
    pub choices: Vec<Choice>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Choice {
    /// The bits of a number that all threads share.
    Literal(u64),
    Uniform(Generated),
    Divergent(Generated),
    /// What a pointer points to.
    Memory(Generated),
}

/// What the search fills in.
pub(crate) struct Template<'a> {
    /// What the user has settled.
    pub given: &'a LaunchSpec,
    pub leaves: &'a [Leaf],
    /// Of each parameter, in bytes.
    pub sizes: Vec<usize>,
    /// The LDS that the program's own variables leave.
    pub spare_lds: u32,
}

impl Template<'_> {
    pub fn is_given(&self, arg: usize) -> bool {
        self.given.args.get(arg).is_some_and(Option::is_some)
    }

    pub fn fill(&self, candidate: &Candidate) -> LaunchSpec {
        let arg = |(arg, &size): (usize, &usize)| {
            let own = self.leaves.iter().zip(&candidate.choices).filter(|(leaf, _)| leaf.arg == arg);
            Some(match (self.given.args.get(arg), &Vec::from_iter(own)[..]) {
                (Some(Some(given)), _) => given.clone(),
                (_, []) => ArgSpec::Null(true),
                (_, [(leaf, choice)]) if leaf.kind.size() == size => choice.spec(leaf.kind),
                (_, own) => {
                    let field = |(leaf, choice): &(&Leaf, &Choice)| FieldSpec {
                        at: Some(leaf.offset),
                        value: choice.spec(leaf.kind),
                    };
                    ArgSpec::Struct(own.iter().map(field).collect())
                }
            })
        };
        LaunchSpec {
            kernel: self.given.kernel.clone(),
            grid: Some(Dimensions(candidate.grid)).filter(|grid| grid.0 != [1; 3]),
            block: Some(Dimensions(candidate.block)),
            lds: Some(candidate.lds).filter(|&lds| lds != 0),
            exec: candidate.exec,
            args: self.sizes.iter().enumerate().map(arg).collect(),
        }
    }

    /// Enlarges the memory that a run overran, and says whether any could be.
    pub fn grow(&self, candidate: &mut Candidate, launch: &Launch, overruns: &[Overrun]) -> bool {
        let before = candidate.clone();
        for &Overrun { memory, start, end } in overruns {
            let in_lds =
                launch.regions.iter().filter(|it| it.space == Space::Lds).map(|it| it.bytes.len() + 64);
            let spare_lds = (self.spare_lds as usize).saturating_sub(in_lds.sum());
            let Some(origin) = memory.map(|number| launch.origin(number)) else {
                let wanted =
                    enlarged(candidate.lds as usize, end, spare_lds).filter(|_| self.given.lds.is_none());
                candidate.lds = wanted.map_or(candidate.lds, |size| size as u32);
                continue;
            };
            let lds = candidate.lds as usize;
            let Some((space, array)) = self.array_at(candidate, &origin) else { continue };
            let limit = match space {
                Space::Global | Space::Constant32 => MAX_BUFFER_BYTES,
                Space::Lds => (array.size() + spare_lds).saturating_sub(lds),
                Space::Stack => MAX_STACK_BYTES,
            };
            let shift = (start.min(0).unsigned_abs() * 2).next_multiple_of(POINTER_STEP);
            if let Some(size) =
                enlarged(array.size(), end.max(array.size() as i64).saturating_add(shift as i64), limit)
            {
                (array.count, array.offset) = (size / array.element.size(), array.offset + shift);
            }
        }
        *candidate != before
    }

    fn array_at<'c>(
        &self,
        candidate: &'c mut Candidate,
        origin: &Origin,
    ) -> Option<(Space, &'c mut Generated)> {
        match *origin {
            Origin::Field { arg, offset } if !self.is_given(arg) => {
                let index = self.leaves.iter().position(|leaf| (leaf.arg, leaf.offset) == (arg, offset))?;
                match (self.leaves[index].kind, &mut candidate.choices[index]) {
                    (LeafKind::Pointer(space), Choice::Memory(array)) => Some((space, array)),
                    _ => None,
                }
            }
            Origin::Pointee(ref pointers) => {
                Some((Space::Global, self.array_at(candidate, pointers)?.1.to.as_deref_mut()?))
            }
            _ => None,
        }
    }
}

/// A size within the limit that holds `end` bytes. It leaves room, since a run stops at its first overrun.
fn enlarged(size: usize, end: i64, limit: usize) -> Option<usize> {
    let end = usize::try_from(end).ok().filter(|&end| end > size && end <= limit)?;
    Some((2 * end).next_power_of_two().min(limit / 8 * 8))
}

impl Choice {
    fn spec(&self, kind: LeafKind) -> ArgSpec {
        match (self, kind) {
            (&Self::Literal(value), LeafKind::Number { element, bits, .. }) => {
                let unused = 64 - bits.unwrap_or(8 * element.size() as u32);
                let value = value << unused >> unused;
                match element {
                    Element::I8 => ArgSpec::I8(value.into()),
                    Element::I16 => ArgSpec::I16(value.into()),
                    Element::I32 => ArgSpec::I32((value as i32).into()),
                    Element::I64 => ArgSpec::I64((value as i64).into()),
                    _ => ArgSpec::Bytes(value.to_le_bytes()[..element.size()].into()),
                }
            }
            (Self::Literal(value), _) => ArgSpec::Bytes(value.to_le_bytes()[..kind.size()].into()),
            (Self::Uniform(array), _) => ArgSpec::Uniform(array.clone()),
            (Self::Divergent(array), _) => ArgSpec::Divergent(array.clone()),
            (Self::Memory(array), LeafKind::Pointer(Space::Constant32)) => ArgSpec::Constant32(array.clone()),
            (Self::Memory(array), LeafKind::Pointer(Space::Lds)) => ArgSpec::Lds(array.clone()),
            (Self::Memory(array), LeafKind::Pointer(Space::Stack)) => ArgSpec::Stack(array.clone()),
            (Self::Memory(array), _) => ArgSpec::Buffer(Contents::Generated(array.clone())),
        }
    }

    /// The array that its values are drawn from. For an array of pointers, the one that they point into.
    pub fn data_mut(&mut self) -> Option<&mut Generated> {
        match self {
            Self::Literal(_) => None,
            Self::Memory(Generated { to: Some(pointee), .. }) => Some(pointee),
            Self::Uniform(array) | Self::Divergent(array) | Self::Memory(array) => Some(array),
        }
    }
}
