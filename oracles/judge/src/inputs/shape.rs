//! The workgroups that a function allows.

use wavecheck_ir::{Function, Module};

/// The workgroup of a kernel that declares none, and of the numbered input sets.
pub(crate) const DEFAULT_BLOCK: u32 = 64;
const LARGEST_BLOCK: u32 = 1024;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    pub least: u32,
    pub most: u32,
    /// Whether an attribute gives those two.
    is_declared: bool,
    pub required: Option<[u32; 3]>,
}

impl Bounds {
    pub fn of(module: &Module, function: &Function) -> Self {
        let declared = match function.attrs.int_pair("amdgpu-flat-work-group-size") {
            Some((least, Some(most))) if least <= most && (1..=LARGEST_BLOCK).contains(&most) => {
                Some((least, most))
            }
            _ => None,
        };
        let (least, most) = declared.unwrap_or((1, LARGEST_BLOCK));
        let sizes = module.attached(&function.metadata, "reqd_work_group_size").unwrap_or_default().iter();
        let sizes: Option<Vec<u32>> =
            sizes.map(|size| module.as_uint(size.as_const()?)?.try_into().ok()).collect();
        Self {
            least,
            most,
            is_declared: declared.is_some(),
            required: sizes.and_then(|it| it.try_into().ok()),
        }
    }

    /// The whole workgroup that the kernel declares.
    pub fn whole(self) -> [u32; 3] {
        self.nearest(if self.is_declared { self.most } else { DEFAULT_BLOCK })
    }

    /// The allowed workgroup that is nearest to a row of so many threads.
    pub fn nearest(self, threads: u32) -> [u32; 3] {
        self.required.unwrap_or([threads.clamp(self.least, self.most).max(1), 1, 1])
    }

    pub fn check(self, block: [u32; 3]) -> Result<(), String> {
        let (Self { least, most, .. }, size) =
            (self, block.iter().fold(1u32, |all, &it| all.saturating_mul(it)));
        match self.required {
            Some(required) if required != block => {
                Err(format!("the kernel requires a block of {required:?}"))
            }
            None if !(least..=most).contains(&size) => {
                Err(format!("the kernel takes workgroups of {least} to {most}, not {size}"))
            }
            _ => Ok(()),
        }
    }
}
