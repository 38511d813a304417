//! LLVM's AMDGPU binary interface: where calls and dispatches put things, and where LDS variables go.

mod convention;
mod dispatch;
mod lds;
mod needs;

pub use convention::{
    ArgumentSlots, FRAME_POINTER, RETURN_ADDRESS, RETURN_VGPRS, STACK_ALIGN, STACK_BUFFER, STACK_POINTER,
    Slot, WORKITEM_IDS, caller_saved, is_callee_saved,
};
pub use dispatch::{Dispatch, ShaderParam, StackSource};
pub use lds::LdsLayout;
pub use needs::{Input, Needs};
