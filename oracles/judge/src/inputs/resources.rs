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
    /// Whether every access says that its buffer may be swizzled, and fits in an element.
    is_swizzled: bool,
}

impl<'a> Resources<'a> {
    pub fn of(module: &'a Module, function: &'a Function, target: Target) -> Self {
        let (mut vectors, mut is_indexed) = (FxHashSet::default(), false);
        let (swizzle_bit, mut is_swizzled) =
            (if target.has(Features::SCOPE_FIELD) { 1 << 6 } else { 1 << 3 }, None);
        for (inst, call) in function.calls() {
            let Some(name) = module.intrinsic(call).filter(|name| name.contains("buffer.")) else { continue };
            is_indexed |= name.starts_with("llvm.amdgcn.struct.");
            // Any data comes first, and may be as wide.
            let is_wide = |value: &Value| module.types.bits(module.type_of(function, *value)) == 128;
            vectors.extend(call.args.iter().map(|arg| arg.value).rfind(is_wide));
            let has_bit = call
                .args
                .last()
                .and_then(|aux| module.as_uint(aux.value))
                .is_some_and(|aux| aux & swizzle_bit != 0);
            let data = if name.ends_with(".store") {
                call.args.first().map(|it| it.value)
            } else {
                Some(inst.into())
            };
            let is_dword = data.is_some_and(|data| module.types.bits(module.type_of(function, data)) == 32);
            *is_swizzled.get_or_insert(true) &= has_bit && is_dword;
        }
        Self { module, function, target, vectors, is_indexed, is_swizzled: is_swizzled == Some(true) }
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
        // Elements of a dword, of eight records in turn.
        let swizzle = match self.target.generation() {
            _ if !self.is_swizzled => 0,
            Generation::Gfx9 | Generation::Gfx10 => 1 << 15,
            _ => 1 << 14,
        };
        vec![(6, 2, stride | swizzle), (8, 4, bytes / stride.max(1)), (12, 4, CHANNELS_IN_ORDER | format)]
    }
}
