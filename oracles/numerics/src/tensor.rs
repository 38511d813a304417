//! Which bytes a tensor copy moves, by section 10.11 of the CDNA5 guide.
//!
//! A descriptor names a tile of up to five dimensions within a tensor in global memory. In LDS the tile's rows
//! lie one after another, with padding at even intervals if a load asks for it.

/// The dwords in each of a descriptor's four groups.
pub const GROUP_DWORDS: [usize; 4] = [4, 8, 4, 4];
/// The dword that holds the address in LDS.
pub const LDS_ADDRESS_DWORD: usize = 1;
/// More than any LDS holds.
const MAX_TILE_BYTES: u64 = 1 << 20;

/// A field: its group, its first bit and its width. See tables 62 to 65.
type Field = (usize, usize, usize);

const COUNT: Field = (0, 0, 2);
const IS_RESTORE: Field = (0, 2, 1);
const HAS_WIDE_INDICES: Field = (0, 30, 1);
const IS_GATHER: Field = (0, 31, 1);
const LDS_ADDRESS: Field = (0, 32, 32);
const GLOBAL_ADDRESS: Field = (0, 64, 57);
const TYPE: Field = (0, 126, 2);
const DATA_SIZE: Field = (1, 16, 2);
const SIGNALS_BARRIER: Field = (1, 18, 1);
const ITERATES: Field = (1, 19, 1);
const IS_PADDED: Field = (1, 20, 1);
const PAD_INTERVAL: Field = (1, 22, 3);
const PAD_AMOUNT: Field = (1, 25, 7);
const TENSOR_SIZES: [Field; 5] = [(1, 48, 32), (1, 80, 32), (2, 0, 32), (2, 32, 32), (3, 48, 32)];
const TILE_SIZES: [Field; 5] = [(1, 112, 16), (1, 128, 16), (1, 144, 16), (2, 112, 16), (3, 80, 16)];
/// In elements, of each dimension but the first.
const STRIDES: [Field; 4] = [(1, 160, 48), (1, 208, 48), (2, 64, 48), (3, 0, 48)];

const IMAGE_TYPE: u64 = 2;

/// The four groups of a descriptor, one after another. A group that an instruction leaves out is zeros.
pub struct Descriptor(pub [u32; 20]);

/// Bytes that are adjacent on both sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stretch {
    pub lds: u32,
    /// `None` outside the tensor, where a load gives zeros and a store is dropped.
    pub global: Option<u64>,
    pub bytes: u32,
}

impl Descriptor {
    /// Whether a descriptor with this first dword copies nothing, whatever its other dwords are.
    pub fn is_null(first_dword: u32) -> bool {
        first_dword & 3 == 0
    }

    /// What a copy moves. The error names what is not modelled.
    pub fn stretches(&self, is_load: bool) -> Result<Vec<Stretch>, &'static str> {
        if Self::is_null(self.0[0]) {
            return Ok(Vec::new());
        } else if (self.get(COUNT), self.get(IS_RESTORE), self.get(TYPE)) != (1, 0, IMAGE_TYPE) {
            return Err("a tensor descriptor of a reserved kind");
        } else if self.get(SIGNALS_BARRIER) | self.get(ITERATES) != 0 {
            return Err("a tensor copy that iterates, or signals a barrier");
        }
        let size = 1 << self.get(DATA_SIZE);
        let width = size * self.get(TILE_SIZES[0]);
        if width == 0 {
            return Ok(Vec::new());
        }
        let inside = width.min(size * self.get(TENSOR_SIZES[0]));
        let rows = if self.get(IS_GATHER) == 1 { self.listed_rows()? } else { self.rows(width)? };
        // The interval counts in pairs of dwords, by powers of two, and the amount in dwords from 1.
        let (interval, padding) = match is_load && self.get(IS_PADDED) == 1 {
            true if !width.is_multiple_of(4) => return Err("a padded tile whose rows are not whole dwords"),
            true => (8 << self.get(PAD_INTERVAL), 4 * (self.get(PAD_AMOUNT) + 1)),
            false => (u64::MAX, 0),
        };
        let (mut stretches, mut moved) = (Vec::new(), 0);
        for row in rows {
            let start =
                row.map(|elements| self.get(GLOBAL_ADDRESS).wrapping_add(elements.wrapping_mul(size)));
            let mut at = 0;
            while at < width {
                let bytes = (if at < inside { inside } else { width } - at).min(interval - moved % interval);
                stretches.push(Stretch {
                    lds: (self.get(LDS_ADDRESS) + moved + moved / interval * padding) as u32,
                    global: start.filter(|_| at < inside).map(|start| start.wrapping_add(at)),
                    bytes: bytes as u32,
                });
                (at, moved) = (at + bytes, moved + bytes);
            }
        }
        Ok(stretches)
    }

    /// How many elements into the tile each row starts, unless it is outside the tensor.
    fn rows(&self, width: u64) -> Result<Vec<Option<u64>>, &'static str> {
        let mut rows = vec![Some(0u64)];
        for (dimension, stride) in (1..).zip(STRIDES) {
            let [count, limit] = [TILE_SIZES, TENSOR_SIZES].map(|sizes| self.get(sizes[dimension]));
            if width * count * rows.len() as u64 > MAX_TILE_BYTES {
                return Err("a tile that is larger than LDS");
            }
            // A size of 0 says that the tile lacks the dimension.
            if count > 0 {
                let stride = self.get(stride);
                let plane = |index: u64| {
                    rows.iter()
                        .map(move |row| Some(row.filter(|_| index < limit)?.wrapping_add(index * stride)))
                };
                rows = (0..count).flat_map(plane).collect();
            }
        }
        Ok(rows)
    }

    /// The same in gather mode, where the last two groups list the rows (10.11.3.2).
    fn listed_rows(&self) -> Result<Vec<Option<u64>>, &'static str> {
        let (bits, count) = (16usize << self.get(HAS_WIDE_INDICES), self.get(TILE_SIZES[1]) as usize);
        if count * bits > 256 {
            return Err("a tensor gather of more rows than it can list");
        }
        let indices = Vec::from_iter((0..count).map(|row| self.get((2, row * bits, bits))));
        let is_inside = |index: &u64| *index < self.get(TENSOR_SIZES[1]);
        if !indices.is_sorted() && !indices.iter().all(is_inside) {
            return Err("a tensor gather whose rows are out of order, and not all in the tensor");
        }
        let start = |index: u64| index.wrapping_mul(self.get(STRIDES[0]));
        Ok(indices.into_iter().map(|index| Some(index).filter(is_inside).map(start)).collect())
    }

    fn get(&self, (group, first, width): Field) -> u64 {
        let dwords = &self.0[GROUP_DWORDS[..group].iter().sum::<usize>() + first / 32..];
        let bits = dwords.iter().take(3).rev().fold(0u128, |bits, &dword| bits << 32 | u128::from(dword));
        (bits >> (first % 32) & ((1 << width) - 1)) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A tile of 4 by 3 dwords, at 0x1000 in a tensor whose rows are 10 dwords apart, and at 64 in LDS.
    fn tile(columns: u32, rows: u32) -> Descriptor {
        let mut dwords = [0; 20];
        dwords[..10].copy_from_slice(&[
            1,
            64,
            0x1000,
            1 << 31,
            2 << 16,
            columns << 16,
            rows << 16,
            4 << 16,
            3,
            10,
        ]);
        Descriptor(dwords)
    }

    fn moved(descriptor: &Descriptor, is_load: bool) -> Vec<(u32, Option<u64>, u32)> {
        descriptor.stretches(is_load).unwrap().iter().map(|it| (it.lds, it.global, it.bytes)).collect()
    }

    #[test]
    fn a_tile_is_cut_off_at_the_tensor_s_end() {
        let expected = [
            (64, Some(0x1000), 12),
            (76, None, 4),
            (80, Some(0x1028), 12),
            (92, None, 4),
            (96, None, 12),
            (108, None, 4),
        ];
        assert_eq!(moved(&tile(3, 2), true), expected);
    }

    #[test]
    fn only_a_load_is_padded() {
        let mut padded = tile(9, 9);
        // Two dwords after every eight.
        padded.0[4] |= 1 << 20 | 2 << 22 | 1 << 25;
        let starts = |is_load| Vec::from_iter(moved(&padded, is_load).into_iter().map(|it| it.0));
        assert_eq!((starts(true), starts(false)), (vec![64, 80, 104], vec![64, 80, 96]));
    }

    #[test]
    fn a_gather_takes_the_rows_that_it_lists() {
        let mut gather = tile(9, 9);
        (gather.0[0], gather.0[12], gather.0[13]) = (1 | 1 << 31, 7 | 2 << 16, 8);
        let starts = Vec::from_iter(moved(&gather, true).into_iter().map(|it| it.1.unwrap()));
        assert_eq!(starts, [0x1000 + 280, 0x1000 + 80, 0x1000 + 320]);
        gather.0[13] = 9;
        assert!(gather.stretches(true).unwrap_err().contains("out of order"));
    }

    #[test]
    fn a_third_dimension_repeats_the_rows() {
        let mut cube = tile(9, 9);
        (cube.0[8], cube.0[10], cube.0[12]) = (1 | 2 << 16, 100 << 16, 2);
        assert_eq!(moved(&cube, true), [(64, Some(0x1000), 16), (80, Some(0x1000 + 400), 16)]);
        cube.0[8] = u32::MAX;
        assert!(cube.stretches(true).unwrap_err().contains("larger than LDS"));
    }
}
