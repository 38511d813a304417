//! The parameters that are buffer resources or fat pointers. Each gets a buffer, and the fields that describe it.

use rustc_hash::FxHashSet;
use wavecheck_ir::{AddrSpace, Function, Module, Type, Value};
use wavecheck_isa::{Features, Generation, Target};
use wavecheck_launch::Space;

use super::proposals::BUFFER_BYTES;
use super::signature::LeafKind;

/// The size of a record, if the function indexes its buffers.
const STRIDE: u32 = 64;
/// Where in its buffer a fat pointer starts.
const FAT_OFFSET: u32 = 256;

pub(super) struct Resources<'a> {
    module: &'a Module,
    function: &'a Function,
    target: Target,
    /// The vectors that buffer intrinsics take as resources.
    vectors: FxHashSet<Value>,
    is_indexed: bool,
}

impl<'a> Resources<'a> {
    pub fn of(module: &'a Module, function: &'a Function, target: Target) -> Self {
        let (mut vectors, mut is_indexed) = (FxHashSet::default(), false);
        for (_, call) in function.calls() {
            let Some(name) = module.intrinsic(call).filter(|name| name.contains("buffer.")) else { continue };
            is_indexed |= name.starts_with("llvm.amdgcn.struct.");
            // Any data comes first, and may be as wide.
            let is_wide = |value: &Value| module.types.bits(module.type_of(function, *value)) == 128;
            vectors.extend(call.args.iter().map(|arg| arg.value).rfind(is_wide));
        }
        Self { module, function, target, vectors, is_indexed }
    }

    /// The leaves of a parameter, each with its offset. There are none if it is of another kind.
    pub fn leaves_of(&self, arg: usize) -> Vec<(usize, LeafKind)> {
        let (start, fat_offset) = match self.module[self.function.params[arg].ty] {
            // In memory the offset comes first.
            Type::Ptr(AddrSpace::BUFFER_FAT_POINTER) => (4, Some(0)),
            Type::Ptr(AddrSpace::BUFFER_RESOURCE) => (0, None),
            _ if self.vectors.contains(&Value::Param(arg as u32)) => (0, None),
            _ => return Vec::new(),
        };
        let fixed = |offset, size, value| (offset, LeafKind::Fixed { value, size });
        let fields =
            self.fields().into_iter().map(|(offset, size, value)| fixed(start + offset, size, value));
        let pointer = (start, LeafKind::Pointer(Space::Global));
        [pointer].into_iter().chain(fields).chain(fat_offset.map(|at| fixed(at, 4, FAT_OFFSET))).collect()
    }

    /// The offset, size and value of what follows the address ("Buffer Resource" in each ISA guide).
    fn fields(&self) -> Vec<(usize, usize, u32)> {
        const CHANNELS_IN_ORDER: u32 = 4 | 5 << 3 | 6 << 6 | 7 << 9;
        let (bytes, stride) = (BUFFER_BYTES as u32, if self.is_indexed { STRIDE } else { 0 });
        if self.target.has(Features::WIDE_BUFFERS) {
            // The number of bytes starts at bit 57.
            return vec![(8, 4, bytes >> 7), (12, 4, stride << 12)];
        }
        // Four floats of 32 bits, and after gfx9 a check of the index or else of the offset.
        let check = if self.is_indexed { 1 << 28 } else { 3 << 28 };
        let format = match self.target.generation() {
            Generation::Gfx9 => 7 << 12 | 14 << 15,
            Generation::Gfx10 => 77 << 12 | 1 << 24 | check,
            _ => 63 << 12 | check,
        };
        vec![(6, 2, stride), (8, 4, bytes / stride.max(1)), (12, 4, CHANNELS_IN_ORDER | format)]
    }
}
