//! One dispatch of a kernel or call of a function, and where its buffers lie.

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

/// Memory for 32-bit constant pointers lies below 4 GiB, each region this far from the last.
pub(crate) const LOW_STRIDE: u64 = 1 << 24;

/// One dispatch of one kernel, or one wave's call of a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// The function's name, without `@`.
    pub kernel: String,
    /// Workgroups in x, y and z.
    pub grid: [u32; 3],
    /// Work-items per workgroup in x, y and z.
    pub block: [u32; 3],
    /// Dynamic LDS in bytes, which follows the kernel's static LDS.
    pub lds: u32,
    /// The explicit arguments.
    pub args: Vec<Arg>,
    /// Memory besides the buffers that are arguments. The first has the number after the last argument's.
    pub regions: Vec<Region>,
    /// For a function that is not a kernel, the lanes that call it.
    pub exec: Option<u64>,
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
    /// These fields, and zeros between them.
    Fields(Vec<Field>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// In bytes from the start of the argument.
    pub offset: usize,
    pub value: FieldValue,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FieldValue {
    Bytes(Vec<u8>),
    /// `size` bytes for each thread in turn.
    PerThread {
        size: usize,
        bytes: Vec<u8>,
    },
    /// The address of byte `offset + stride * thread` of the region with this number.
    Pointer {
        region: usize,
        offset: u64,
        stride: u64,
    },
}

/// Memory that is compared after a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub space: Space,
    /// The initial contents. On the stack, each thread's copy in turn.
    pub bytes: Vec<u8>,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    /// Global memory that a pointer of 32 bits can reach.
    Constant32,
    Lds,
    Stack,
}

/// How a program reaches a region.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Through the pointer at this byte of an argument.
    Field { arg: usize, offset: usize },
    /// Through the pointers in another region.
    Pointee(Box<Origin>),
    /// As the module's variable of this name. The program gives its contents, and the region its size.
    Variable(String),
    /// Through the null pointer, which in global memory is an address like any other.
    Null,
    /// It takes what a function returns, for each thread in turn.
    Result,
    /// It takes what a shader exports, and what probes keep, for each thread of the launch in turn.
    Outputs,
}

impl std::fmt::Display for Origin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Field { arg, offset: 0 } => write!(f, "buffer {arg}"),
            Self::Field { arg, offset } => write!(f, "the buffer at byte {offset} of argument {arg}"),
            Self::Pointee(pointers) => write!(f, "what {pointers} points to"),
            Self::Variable(name) => write!(f, "@{name}"),
            Self::Null => f.write_str("the memory at address 0"),
            Self::Result => f.write_str("the results"),
            Self::Outputs => f.write_str("what is exported or passed to asm"),
        }
    }
}

impl Default for Launch {
    fn default() -> Self {
        let (kernel, args, regions) = Default::default();
        Self { kernel, grid: [1; 3], block: [1; 3], lds: 0, args, regions, exec: None }
    }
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
    #[error("a kernel takes no `exec`, and no argument that is divergent or on the stack")]
    NotACall,
    #[error("a function that is not a kernel is called by one wave, of up to {0} threads")]
    NotOneWave(u32),
    #[error("`exec` must have a bit for at least one of the block's threads")]
    NoLane,
    #[error("the kernel takes {wanted} arguments, but the launch gives {given}")]
    ArgumentCount { wanted: usize, given: usize },
    #[error("argument {arg} is {given} bytes long, but the kernel's parameter is {wanted}")]
    ArgumentSize { arg: usize, wanted: usize, given: usize },
}

/// The address of the buffer passed as argument `arg`, or of the global region with that number.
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

    /// Rounds the grid up to whole clusters of so many workgroups.
    pub fn fill_clusters(&mut self, cluster: [u32; 3]) {
        self.grid =
            [0, 1, 2].map(|axis| self.grid[axis].checked_next_multiple_of(cluster[axis]).unwrap_or(0));
    }

    /// The number and initial contents of each buffer argument, and then of each region.
    pub fn buffers(&self) -> impl Iterator<Item = (usize, &[u8])> {
        let arguments = self.args.iter().enumerate().filter_map(|(index, arg)| match arg {
            Arg::Buffer(bytes) => Some((index, bytes.as_slice())),
            _ => None,
        });
        arguments.chain(self.numbered_regions().map(|(number, region)| (number, region.bytes.as_slice())))
    }

    pub fn numbered_regions(&self) -> impl Iterator<Item = (usize, &Region)> {
        (self.args.len()..).zip(&self.regions)
    }

    pub fn region(&self, number: usize) -> Option<&Region> {
        self.regions.get(number.checked_sub(self.args.len())?)
    }

    /// The address of the region with this number, if it lies below 4 GiB.
    pub fn low_address(&self, number: usize) -> Option<u64> {
        match self.region(number)? {
            Region { origin: Origin::Null, .. } => Some(0),
            Region { space: Space::Constant32, .. } => {
                Some((number - self.args.len() + 1) as u64 * LOW_STRIDE)
            }
            _ => None,
        }
    }

    /// How the program reaches the buffer or region with this number.
    pub fn origin(&self, number: usize) -> Origin {
        self.region(number).map_or(Origin::Field { arg: number, offset: 0 }, |region| region.origin.clone())
    }

    /// Words for the buffer or region with this number.
    pub fn describe(&self, number: usize) -> String {
        match self.region(number).map(|region| region.space) {
            Some(Space::Lds) => format!("{} in LDS", self.origin(number)),
            Some(Space::Stack) => format!("{} on the stack", self.origin(number)),
            _ => self.origin(number).to_string(),
        }
    }

    /// The number of the region that takes a function's results, and the bytes of it that one thread's take.
    pub fn result_slot(&self, thread: usize) -> Option<(usize, std::ops::Range<usize>)> {
        let (number, region) = self.numbered_regions().find(|(_, region)| region.origin == Origin::Result)?;
        let size = region.bytes.len() / self.block_size() as usize;
        Some((number, thread * size..(thread + 1) * size))
    }

    /// The address of the first thread's outputs, and the bytes that each thread has.
    pub fn outputs(&self) -> Option<(u64, usize)> {
        let (number, region) =
            self.numbered_regions().find(|(_, region)| region.origin == Origin::Outputs)?;
        Some((buffer_address(number), region.bytes.len() / self.threads()))
    }

    /// The work-items of all its workgroups.
    pub fn threads(&self) -> usize {
        self.grid.iter().chain(&self.block).map(|&size| size as usize).product()
    }

    /// Checks that the launch suits a kernel, or else a function that a wave of so many lanes calls.
    pub fn check_kind(&self, is_call: bool, lanes: u32) -> Result<(), LaunchError> {
        let is_per_thread = |field: &Field| {
            matches!(field.value, FieldValue::PerThread { .. } | FieldValue::Pointer { stride: 1.., .. })
        };
        let is_divergent = |arg: &Arg| matches!(arg, Arg::Fields(fields) if fields.iter().any(is_per_thread));
        let needs_a_call = self.exec.is_some()
            || self.args.iter().any(is_divergent)
            || self.regions.iter().any(|region| region.space == Space::Stack);
        let is_one_wave = self.grid == [1; 3] && self.block_size() <= lanes;
        match is_call {
            false if needs_a_call => Err(LaunchError::NotACall),
            true if !is_one_wave => Err(LaunchError::NotOneWave(lanes)),
            true if self.exec.is_some_and(|exec| exec.trailing_zeros() >= self.block_size()) => {
                Err(LaunchError::NoLane)
            }
            _ => Ok(()),
        }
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

    /// The bytes of each explicit argument in one thread, given the size of each parameter. `place` gives
    /// the address of a region in LDS or on the stack, which each engine chooses for itself.
    pub fn argument_bytes(
        &self,
        sizes: &[usize],
        thread: usize,
        place: &dyn Fn(usize) -> u32,
    ) -> Result<Vec<Vec<u8>>, LaunchError> {
        if sizes.len() != self.args.len() {
            return Err(LaunchError::ArgumentCount { wanted: sizes.len(), given: self.args.len() });
        }
        let encode = |(arg, (value, &wanted)): (usize, (&Arg, &usize))| {
            let bytes = match value {
                Arg::Buffer(_) => buffer_address(arg).to_le_bytes().to_vec(),
                Arg::Value(bytes) => bytes.clone(),
                Arg::Null => vec![0; wanted],
                Arg::Fields(fields) => fields.iter().fold(vec![0; wanted], |mut bytes, field| {
                    let value = self.field_bytes(&field.value, thread, place);
                    bytes.resize(bytes.len().max(field.offset + value.len()), 0);
                    bytes[field.offset..][..value.len()].copy_from_slice(&value);
                    bytes
                }),
            };
            let given = bytes.len();
            if given == wanted { Ok(bytes) } else { Err(LaunchError::ArgumentSize { arg, wanted, given }) }
        };
        self.args.iter().zip(sizes).enumerate().map(encode).collect()
    }

    fn field_bytes(&self, value: &FieldValue, thread: usize, place: &dyn Fn(usize) -> u32) -> Vec<u8> {
        match *value {
            FieldValue::Bytes(ref bytes) => bytes.clone(),
            FieldValue::PerThread { size, ref bytes } => bytes[thread * size..][..size].to_vec(),
            FieldValue::Pointer { region, offset, stride } => {
                let offset = offset.wrapping_add(stride.wrapping_mul(thread as u64));
                let narrow = |start: u32| start.wrapping_add(offset as u32).to_le_bytes().to_vec();
                match self.region(region).map(|region| region.space) {
                    Some(Space::Lds | Space::Stack) => narrow(place(region)),
                    Some(Space::Constant32) => narrow(self.low_address(region).unwrap_or(0) as u32),
                    _ => buffer_address(region).wrapping_add(offset).to_le_bytes().to_vec(),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn launch(grid: [u32; 3], block: [u32; 3]) -> Launch {
        let args = vec![Arg::Null, Arg::Buffer(vec![1]), Arg::Value(vec![7, 0])];
        Launch { kernel: "k".into(), grid, block, args, ..Launch::default() }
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
        assert_eq!(launch.argument_bytes(&[4, 8, 2], 0, &|_| 0), Ok(vec![vec![0; 4], pointer, vec![7, 0]]));
        let too_short = LaunchError::ArgumentSize { arg: 2, wanted: 4, given: 2 };
        assert_eq!(launch.argument_bytes(&[4, 8, 4], 0, &|_| 0), Err(too_short));
        assert_eq!(
            launch.argument_bytes(&[4], 0, &|_| 0),
            Err(LaunchError::ArgumentCount { wanted: 1, given: 3 })
        );
    }
}
