//! Where the interpreter puts things.
//!
//! Every object has a window of addresses to itself, far wider than the object. So an address names
//! its object, and an access that strays does not land in another. Only the addresses of buffers
//! are also the compiled code's; the rest are *placed*, and their bits are open.

use wavecheck_launch::{Launch, PRIVATE_APERTURE, SHARED_APERTURE, buffer_address, locate};

use crate::value::{Scalar, Space};

/// What a flat null pointer is in LDS or private memory.
pub(crate) const SEGMENT_NULL: u32 = u32::MAX;

pub(crate) const LOCAL_WINDOW: u64 = 1 << 20;
pub(crate) const PRIVATE_WINDOW: u64 = 1 << 18;
/// Hardware drops an access past the end of LDS, so Triton masks lanes by giving them 0x7fffffff.
pub(crate) const MASKED_LDS: std::ops::Range<u64> = 0x7fff_0000..0x8001_0000;
/// Where the windows of LDS and of the stack start. A pointer that a program makes from its inputs is not valid in
/// compiled code, so it must not be here by chance, as a small number or a power of two would be.
const FIRST_WINDOW: u64 = 0x1d30_0000;
/// The last window of a segment stays empty, for the null pointer.
pub(crate) const MAX_LOCAL_OBJECTS: usize = ((MASKED_LDS.start - FIRST_WINDOW) / LOCAL_WINDOW - 1) as usize;
pub(crate) const MAX_PRIVATE_OBJECTS: usize = (((1 << 32) - FIRST_WINDOW) / PRIVATE_WINDOW - 1) as usize;

const FUNCTIONS: u64 = 0x0800_0000_0000;
const FUNCTION_WINDOW: u64 = 1 << 16;
const STATICS: u64 = 0x1000_0000_0000;
const STATIC_WINDOW: u64 = 1 << 28;
const STATICS_END: u64 = 0x6000_0000_0000;
const BUFFERS_END: u64 = 1 << 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Window {
    /// The buffer passed as this argument, or the region with this number.
    Buffer(usize),
    /// What the runtime provides, then the module's variables in global memory.
    Static(usize),
    /// Dynamic LDS, then the module's variables in LDS, then the launch's regions there.
    Local(usize),
    /// The live allocas, oldest first.
    Private(usize),
    Function(usize),
}

impl Window {
    pub const KERNARG: Self = Self::Static(0);
    pub const DISPATCH: Self = Self::Static(1);
    pub const QUEUE: Self = Self::Static(2);
    /// The arguments of a function that is not a kernel.
    pub const CALL_RECORDS: Self = Self::Static(3);
    pub const RUNTIME_STATICS: usize = 4;
    pub const DYNAMIC_LDS: Self = Self::Local(0);

    /// The window's first address, in its own address space.
    pub fn base(self) -> u64 {
        match self {
            Self::Buffer(arg) => buffer_address(arg),
            Self::Static(index) => STATICS + index as u64 * STATIC_WINDOW,
            Self::Local(index) => FIRST_WINDOW + index as u64 * LOCAL_WINDOW,
            Self::Private(index) => FIRST_WINDOW + index as u64 * PRIVATE_WINDOW,
            Self::Function(index) => FUNCTIONS + index as u64 * FUNCTION_WINDOW,
        }
    }
}

/// The flat address of a pointer.
#[inline]
pub(crate) fn flat(ty: Scalar, bits: u64) -> u64 {
    match ty {
        Scalar::Pointer(Space::Local | Space::Private) if bits == u64::from(SEGMENT_NULL) => 0,
        Scalar::Pointer(Space::Local) => SHARED_APERTURE | bits,
        Scalar::Pointer(Space::Private) => PRIVATE_APERTURE | bits,
        _ => bits,
    }
}

/// The segment that a flat address lies in.
#[inline]
pub(crate) fn segment(flat: u64) -> Space {
    match flat >> 32 << 32 {
        SHARED_APERTURE => Space::Local,
        PRIVATE_APERTURE => Space::Private,
        _ => Space::Global,
    }
}

/// The window that a flat address lies in, and the offset into it.
pub(crate) fn window(flat: u64) -> Option<(Window, u64)> {
    let within = |kind: fn(usize) -> Window, address: u64, first: u64, size: u64| {
        address.checked_sub(first).map(|distance| (kind((distance / size) as usize), distance % size))
    };
    match (segment(flat), flat) {
        (Space::Local, _) => within(Window::Local, flat - SHARED_APERTURE, FIRST_WINDOW, LOCAL_WINDOW),
        (Space::Private, _) => within(Window::Private, flat - PRIVATE_APERTURE, FIRST_WINDOW, PRIVATE_WINDOW),
        (_, ..STATICS) => within(Window::Function, flat, FUNCTIONS, FUNCTION_WINDOW),
        (_, STATICS..STATICS_END) => within(Window::Static, flat, STATICS, STATIC_WINDOW),
        (_, STATICS_END..BUFFERS_END) => locate(flat).map(|(arg, offset)| (Window::Buffer(arg), offset)),
        _ => None,
    }
}

/// What takes a true flat address into the window of dynamic LDS, if that starts at 0. It is 0 for any other.
pub(crate) fn shift_into_dynamic_lds(flat: u64) -> u64 {
    if flat.wrapping_sub(SHARED_APERTURE) < LOCAL_WINDOW { Window::DYNAMIC_LDS.base() } else { 0 }
}

/// Whether a value is a pointer whose bits the compiled code need not share.
pub(crate) fn is_placed(ty: Scalar, bits: u128) -> bool {
    match ty {
        Scalar::Pointer(Space::Local | Space::Private) => bits != 0 && bits != u128::from(SEGMENT_NULL),
        Scalar::Pointer(Space::Flat | Space::Global) => {
            segment(bits as u64) != Space::Global || (FUNCTIONS / 2..STATICS_END).contains(&(bits as u64))
        }
        _ => false,
    }
}

/// Names the object of `size` bytes whose window holds an address, and the offset.
pub(crate) fn describe(launch: &Launch, flat: u64, size: usize) -> String {
    let Some((window, offset)) = window(flat) else { return "any object".into() };
    let name = match window {
        Window::Buffer(arg) => launch.describe(arg),
        Window::KERNARG => "the kernel's arguments".into(),
        Window::Static(_) | Window::Function(_) => "a global object".into(),
        Window::DYNAMIC_LDS => "dynamic LDS".into(),
        Window::Local(_) => "an LDS variable".into(),
        Window::Private(_) => "an alloca".into(),
    };
    format!("{name}, at offset {offset} of {size}")
}
