//! NumPy's `.npy` files.

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use crate::ElementType;

const MAGIC: &[u8] = b"\x93NUMPY";
/// A plain array's header is about a hundred bytes. A longer one nests records, or is not a header.
const MAX_HEADER_BYTES: usize = 1024;
/// NumPy's code for each type. It has no bfloat16, whose bits go in unsigned integers.
const CODES: [(ElementType, &str); 13] = [
    (ElementType::I8, "|i1"),
    (ElementType::U8, "|u1"),
    (ElementType::U8, "|b1"),
    (ElementType::I16, "<i2"),
    (ElementType::U16, "<u2"),
    (ElementType::I32, "<i4"),
    (ElementType::U32, "<u4"),
    (ElementType::I64, "<i8"),
    (ElementType::U64, "<u8"),
    (ElementType::F16, "<f2"),
    (ElementType::F32, "<f4"),
    (ElementType::F64, "<f8"),
    (ElementType::Bf16, "<u2"),
];

/// The type and shape of an array.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    dtype: npyz::TypeStr,
    shape: Vec<u64>,
}

impl Array {
    /// A row of elements that fills so many bytes, if they do.
    pub(crate) fn row(element: ElementType, bytes: usize) -> Option<Self> {
        let (_, code) = CODES.iter().find(|(other, _)| *other == element)?;
        let row = Self { dtype: code.parse().ok()?, shape: vec![(bytes / element.size()) as u64] };
        bytes.is_multiple_of(element.size()).then_some(row)
    }

    pub(crate) fn is_npy(bytes: &[u8]) -> bool {
        bytes.starts_with(MAGIC)
    }

    /// Splits a file into its array's description and its elements.
    pub(crate) fn read(file: &[u8]) -> Result<(Self, &[u8]), String> {
        let not_plain = || "it is not a .npy file of plain numbers".to_owned();
        // The length of the header follows the version: two bytes in version 1, and four later.
        let length = match *file.strip_prefix(MAGIC).ok_or_else(not_plain)? {
            [1, _, a, b, ..] => u32::from_le_bytes([a, b, 0, 0]),
            [_, _, a, b, c, d, ..] => u32::from_le_bytes([a, b, c, d]),
            _ => return Err(not_plain()),
        };
        let header = &file[..file.len().min(length as usize + 12)];
        // The reader multiplies the sizes without a check, and backtracks on nested brackets.
        let text = String::from_utf8_lossy(&header[..header.len().min(length as usize + 10)]);
        let numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
        let product = numbers.map(|digits| digits.parse().unwrap_or(f64::MAX).max(1.0)).product::<f64>();
        if header.len() > MAX_HEADER_BYTES || text.matches(['(', '[', '{']).count() > 4 || product > 1e18 {
            return Err(not_plain());
        }
        let mut data = file;
        let header = NpyHeader::from_reader(&mut data).map_err(|_| not_plain())?;
        let DType::Plain(dtype) = header.dtype() else { return Err(not_plain()) };
        let array = Self { dtype, shape: header.shape().into() };
        if array.dtype.uses_pickled_array() {
            Err(not_plain())
        } else if array.dtype.endianness() == Endianness::Big {
            Err("its numbers are big-endian, and a GPU's are little-endian".into())
        } else if header.order() == Order::Fortran && array.shape.iter().filter(|&&size| size > 1).count() > 1
        {
            Err("it is in Fortran order; save `numpy.ascontiguousarray` of it, or of its transpose".into())
        } else if array.bytes() != data.len() as u64 {
            Err(format!("its header promises {} bytes, but {} follow", array.bytes(), data.len()))
        } else {
            Ok((array, data))
        }
    }

    /// The file of an array like this one.
    pub(crate) fn file(&self, elements: &[u8]) -> Vec<u8> {
        let options =
            WriteOptions::new_header_only().dtype(DType::Plain(self.dtype.clone())).shape(&self.shape);
        let header = options.writer(Vec::new()).write_header_only().expect("a vector takes any bytes");
        [&header, elements].concat()
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.shape.iter().fold(self.element_size() as u64, |bytes, &size| bytes.saturating_mul(size))
    }

    /// The type to compare its elements as. A launch file may give one for bits that NumPy has no type for.
    pub(crate) fn element(&self, given: Option<ElementType>) -> Result<ElementType, String> {
        let code = self.dtype.to_string();
        let own = CODES.iter().find(|(_, other)| *other == code).map(|&(element, _)| element);
        let is_bits = matches!(self.dtype.type_char(), TypeChar::Int | TypeChar::Uint | TypeChar::RawData);
        match given {
            None => own.ok_or_else(|| format!("its elements are `{code}`, so `type` must be given")),
            Some(given) if own == Some(given) || is_bits && given.size() == self.element_size() => Ok(given),
            Some(_) => Err(format!("its elements are `{code}`, which is not the `type` that is given")),
        }
    }

    fn element_size(&self) -> usize {
        self.dtype.num_bytes().unwrap_or(usize::MAX)
    }
}
