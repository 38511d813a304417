//! One dispatch of one kernel, and where its buffers lie.

/// The most work-items in a workgroup, on every target.
const MAX_BLOCK_ITEMS: u64 = 1024;
/// The most work-items in a launch that we agree to emulate.
const MAX_LAUNCH_ITEMS: u64 = 1 << 24;
/// The most LDS that any target gives a workgroup.
const MAX_LDS_BYTES: u32 = 320 << 10;

/// Buffers are this far apart, so that no 32-bit offset leads from one into another.
const BUFFER_STRIDE: u64 = 1 << 34;
/// Each buffer starts 256 bytes below a multiple of 4 GiB, which exposes a lost address carry.
const FIRST_BUFFER: u64 = 0x7000_0000_0000 - 256;

/// One dispatch of one kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// The kernel's name, without `@`.
    pub kernel: String,
    /// Workgroups in x, y and z.
    pub grid: [u32; 3],
    /// Work-items per workgroup in x, y and z.
    pub block: [u32; 3],
    /// Dynamic LDS in bytes, which follows the kernel's static LDS.
    pub lds: u32,
    /// The explicit arguments.
    pub args: Vec<Arg>,
}

/// An explicit kernel argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Arg {
    /// A pointer to global memory with these contents, at [`buffer_address`].
    Buffer(Vec<u8>),
    /// A value, little-endian.
    Value(Vec<u8>),
    /// Zero, at whatever size the parameter has.
    Null,
}

/// A launch that is impossible, or that does not suit its kernel.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LaunchError {
    #[error("`grid` and `block` must be at least 1 in each dimension")]
    Empty,
    #[error("a workgroup of {0} work-items is over the limit of {MAX_BLOCK_ITEMS}")]
    BlockTooLarge(u64),
    #[error("a launch of {0} work-items is over the limit of {MAX_LAUNCH_ITEMS}")]
    GridTooLarge(u64),
    #[error("{0} bytes of dynamic LDS are over the limit of {MAX_LDS_BYTES}")]
    LdsTooLarge(u32),
    #[error("the kernel takes {wanted} arguments, but the launch gives {given}")]
    ArgumentCount { wanted: usize, given: usize },
    #[error("argument {arg} is {given} bytes long, but the kernel's parameter is {wanted}")]
    ArgumentSize { arg: usize, wanted: usize, given: usize },
}

/// The address of the buffer passed as argument `arg`.
pub fn buffer_address(arg: usize) -> u64 {
    FIRST_BUFFER + arg as u64 * BUFFER_STRIDE
}

/// The argument whose buffer would hold `address`, and the offset into it. The caller checks that
/// the argument is a buffer, and that it is long enough.
pub fn locate(address: u64) -> Option<(usize, u64)> {
    let distance = address.checked_sub(FIRST_BUFFER)?;
    Some(((distance / BUFFER_STRIDE) as usize, distance % BUFFER_STRIDE))
}

impl Launch {
    /// Work-items per workgroup.
    pub fn block_size(&self) -> u32 {
        self.block.iter().product()
    }

    /// Each buffer's argument index and initial contents.
    pub fn buffers(&self) -> impl Iterator<Item = (usize, &[u8])> {
        self.args.iter().enumerate().filter_map(|(index, arg)| match arg {
            Arg::Buffer(bytes) => Some((index, bytes.as_slice())),
            Arg::Value(_) | Arg::Null => None,
        })
    }

    /// Checks the launch's dimensions against the limits.
    pub fn check_limits(&self) -> Result<(), LaunchError> {
        let count = |sizes: [u32; 3]| sizes.iter().fold(1u64, |n, &size| n.saturating_mul(size.into()));
        let block = count(self.block);
        let items = block.saturating_mul(count(self.grid));
        if items == 0 {
            Err(LaunchError::Empty)
        } else if block > MAX_BLOCK_ITEMS {
            Err(LaunchError::BlockTooLarge(block))
        } else if items > MAX_LAUNCH_ITEMS {
            Err(LaunchError::GridTooLarge(items))
        } else if self.lds > MAX_LDS_BYTES {
            Err(LaunchError::LdsTooLarge(self.lds))
        } else {
            Ok(())
        }
    }

    /// The bytes of each explicit argument, given the size of each of the kernel's parameters.
    pub fn argument_bytes(&self, sizes: &[usize]) -> Result<Vec<Vec<u8>>, LaunchError> {
        if sizes.len() != self.args.len() {
            return Err(LaunchError::ArgumentCount { wanted: sizes.len(), given: self.args.len() });
        }
        let encode = |(arg, (value, &wanted)): (usize, (&Arg, &usize))| {
            let bytes = match value {
                Arg::Buffer(_) => buffer_address(arg).to_le_bytes().to_vec(),
                Arg::Value(bytes) => bytes.clone(),
                Arg::Null => vec![0; wanted],
            };
            let given = bytes.len();
            if given == wanted { Ok(bytes) } else { Err(LaunchError::ArgumentSize { arg, wanted, given }) }
        };
        self.args.iter().zip(sizes).enumerate().map(encode).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn launch(grid: [u32; 3], block: [u32; 3]) -> Launch {
        let args = vec![Arg::Null, Arg::Buffer(vec![1]), Arg::Value(vec![7, 0])];
        Launch { kernel: "k".into(), grid, block, lds: 0, args }
    }

    #[test]
    fn addresses_lead_back_to_their_buffer() {
        assert_eq!(locate(buffer_address(3) + 300), Some((3, 300)));
        assert_eq!(locate(0), None);
    }

    #[test]
    fn limits_hold_without_overflow() {
        assert_eq!(launch([4, 1, 1], [32, 32, 1]).check_limits(), Ok(()));
        assert_eq!(launch([4, 0, 1], [64, 1, 1]).check_limits(), Err(LaunchError::Empty));
        assert_eq!(launch([1; 3], [64, 17, 1]).check_limits(), Err(LaunchError::BlockTooLarge(1088)));
        assert_eq!(launch([u32::MAX; 3], [2; 3]).check_limits(), Err(LaunchError::GridTooLarge(u64::MAX)));
    }

    #[test]
    fn arguments_must_match_their_parameters() {
        let launch = launch([1; 3], [1; 3]);
        let pointer = buffer_address(1).to_le_bytes().to_vec();
        assert_eq!(launch.argument_bytes(&[4, 8, 2]), Ok(vec![vec![0; 4], pointer, vec![7, 0]]));
        let too_short = LaunchError::ArgumentSize { arg: 2, wanted: 4, given: 2 };
        assert_eq!(launch.argument_bytes(&[4, 8, 4]), Err(too_short));
        assert_eq!(launch.argument_bytes(&[4]), Err(LaunchError::ArgumentCount { wanted: 1, given: 3 }));
    }
}
