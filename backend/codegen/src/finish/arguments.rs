//! Where a kernel's arguments lie, and how metadata describes them.

use wavecheck_ir::{AddrSpace, Function, Module, Param, Type};
use wavecheck_isa::KernelArg;

const HIDDEN_BYTES: u32 = 256;

/// The hidden arguments that a launch always fills: offset, size, and kind after `hidden_`.
const HIDDEN: [(u32, u32, &str); 15] = [
    (0, 4, "block_count_x"),
    (4, 4, "block_count_y"),
    (8, 4, "block_count_z"),
    (12, 2, "group_size_x"),
    (14, 2, "group_size_y"),
    (16, 2, "group_size_z"),
    (18, 2, "remainder_x"),
    (20, 2, "remainder_y"),
    (22, 2, "remainder_z"),
    (40, 8, "global_offset_x"),
    (48, 8, "global_offset_y"),
    (56, 8, "global_offset_z"),
    (64, 2, "grid_dims"),
    (120, 4, "dynamic_lds_size"),
    (200, 8, "queue_ptr"),
];

/// The kernel argument segment.
pub struct ArgumentLayout {
    /// The offset of each parameter. What a `byref` parameter points to lies in the segment itself.
    pub offsets: Vec<u32>,
    pub explicit_bytes: u32,
    /// Where the hidden arguments start, if the kernel has them.
    pub hidden_offset: u32,
    pub align: u32,
}

pub fn argument_layout(module: &Module, function: &Function) -> ArgumentLayout {
    let (mut end, mut most_align) = (0u32, 4);
    let place = |param| {
        let (size, align) = size_and_align(module, param);
        let offset = end.checked_next_multiple_of(align).unwrap_or(u32::MAX);
        (end, most_align) = (offset.saturating_add(size), most_align.max(align));
        offset
    };
    let offsets = function.params.iter().map(place).collect();
    ArgumentLayout {
        offsets,
        explicit_bytes: end,
        hidden_offset: end.saturating_add(7) & !7,
        align: most_align,
    }
}

fn size_and_align(module: &Module, param: &Param) -> (u32, u32) {
    let referent = param.attrs.ty("byref");
    let ty = referent.unwrap_or(param.ty);
    let align = referent.and(param.attrs.int("align")).unwrap_or(module.types.align(ty));
    let narrow = |bytes: u64| u32::try_from(bytes).unwrap_or(u32::MAX);
    (narrow(module.types.alloc_size(ty)), narrow(align).max(1))
}

impl ArgumentLayout {
    pub(super) fn segment_bytes(&self, has_hidden: bool) -> u32 {
        if has_hidden {
            self.hidden_offset.saturating_add(HIDDEN_BYTES)
        } else {
            self.explicit_bytes.saturating_add(3) & !3
        }
    }

    pub(super) fn describe(&self, module: &Module, function: &Function, has_hidden: bool) -> Vec<KernelArg> {
        let explicit = function.params.iter().zip(&self.offsets).map(|(param, &offset)| {
            let (value_kind, address_space) = match module[param.ty] {
                Type::Ptr(AddrSpace::LOCAL) => ("dynamic_shared_pointer", Some("local")),
                Type::Ptr(space) if !param.attrs.has("byref") => ("global_buffer", space_name(space)),
                _ => ("by_value", None),
            };
            KernelArg {
                name: param.name.as_deref().map(str::to_owned),
                offset,
                size: size_and_align(module, param).0,
                value_kind: value_kind.to_owned(),
                address_space: address_space.map(str::to_owned),
            }
        });
        let hidden = HIDDEN.iter().filter(|_| has_hidden).map(|&(offset, size, kind)| KernelArg {
            offset: self.hidden_offset.saturating_add(offset),
            size,
            value_kind: format!("hidden_{kind}"),
            ..KernelArg::default()
        });
        explicit.chain(hidden).collect()
    }
}

fn space_name(space: AddrSpace) -> Option<&'static str> {
    ["generic", "global", "region", "local", "constant", "private"].get(space.0 as usize).copied()
}
