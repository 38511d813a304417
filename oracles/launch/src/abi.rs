//! What the runtime hands a kernel besides its explicit arguments (code object versions 5 and 6).

use crate::Launch;

/// Where the kernel-argument segment lies.
pub const KERNARG_ADDRESS: u64 = 0x6000_0000_0000;
/// Where the dispatch packet lies.
pub const DISPATCH_ADDRESS: u64 = 0x6100_0000_0000;
/// The queue pointer's value.
pub const QUEUE_ADDRESS: u64 = 0x6200_0000_0000;
/// How many bytes a program may read there.
pub const QUEUE_BYTES: usize = 256;
/// The flat address of LDS byte 0.
pub const SHARED_APERTURE: u64 = 0x1000_0000_0000_0000;
/// The flat address of private byte 0.
pub const PRIVATE_APERTURE: u64 = 0x2000_0000_0000_0000;

impl Launch {
    /// The hidden arguments, which follow the explicit ones at the next multiple of 8 bytes.
    /// Pointers to services of the runtime, such as the printf buffer, are null.
    pub fn hidden_arguments(&self) -> [u8; 256] {
        let mut bytes = [0; 256];
        for axis in 0..3 {
            put(&mut bytes, 4 * axis, self.grid[axis].to_le_bytes());
            put(&mut bytes, 12 + 2 * axis, (self.block[axis] as u16).to_le_bytes());
        }
        put(&mut bytes, 64, self.dimensions().to_le_bytes());
        put(&mut bytes, 120, self.lds.to_le_bytes());
        put(&mut bytes, 192, ((PRIVATE_APERTURE >> 32) as u32).to_le_bytes());
        put(&mut bytes, 196, ((SHARED_APERTURE >> 32) as u32).to_le_bytes());
        put(&mut bytes, 200, QUEUE_ADDRESS.to_le_bytes());
        bytes
    }

    /// The HSA dispatch packet. Its segment sizes (bytes 24 to 31) depend on the compiler, and are
    /// left zero for the caller to fill in.
    pub fn dispatch_packet(&self) -> [u8; 64] {
        const KERNEL_DISPATCH: u16 = 2;
        let mut bytes = [0; 64];
        put(&mut bytes, 0, KERNEL_DISPATCH.to_le_bytes());
        put(&mut bytes, 2, self.dimensions().to_le_bytes());
        for axis in 0..3 {
            put(&mut bytes, 4 + 2 * axis, (self.block[axis] as u16).to_le_bytes());
            put(&mut bytes, 12 + 4 * axis, self.grid[axis].wrapping_mul(self.block[axis]).to_le_bytes());
        }
        put(&mut bytes, 40, KERNARG_ADDRESS.to_le_bytes());
        bytes
    }

    fn dimensions(&self) -> u16 {
        let last_used = (1..3).rfind(|&axis| self.grid[axis] > 1 || self.block[axis] > 1);
        last_used.unwrap_or(0) as u16 + 1
    }
}

fn put<const N: usize>(bytes: &mut [u8], offset: usize, value: [u8; N]) {
    bytes[offset..offset + N].copy_from_slice(&value);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_arguments_count_groups_and_the_packet_counts_items() {
        let launch = Launch { grid: [3, 2, 1], block: [64, 1, 1], lds: 9, ..Launch::default() };
        let hidden = launch.hidden_arguments();
        assert_eq!(hidden[..18], [3, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 64, 0, 1, 0, 1, 0]);
        assert_eq!((hidden[64], hidden[120]), (2, 9));
        assert_eq!(launch.dispatch_packet()[12..24], [192, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0]);
    }
}
