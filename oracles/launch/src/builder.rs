//! Turns a [`LaunchSpec`] into a [`Launch`]: draws its data, and lays out its structs.

use serde_json::Number;

use crate::launch::LOW_STRIDE;
use crate::{
    Arg, ArgSpec, Contents, Element, Field, FieldSpec, FieldValue, Generated, Launch, LaunchSpec, Origin,
    Region, Space, buffer_address,
};

/// The most bytes that a launch's memory may hold together.
pub(crate) const MAX_BYTES: usize = 256 << 20;
/// The most bytes of one argument.
const MAX_ARGUMENT_BYTES: usize = 1 << 20;

impl LaunchSpec {
    /// The launch. A dimension that is left out is 1, and an argument zero.
    pub fn build(&self) -> Result<Launch, String> {
        let shape = Launch {
            kernel: self.kernel.clone(),
            grid: self.grid.map_or([1; 3], |grid| grid.0),
            block: self.block.map_or([1; 3], |block| block.0),
            lds: self.lds.unwrap_or(0),
            exec: self.exec,
            ..Launch::default()
        };
        shape.check_limits().map_err(|error| error.to_string())?;
        let mut builder = Builder {
            first_region: self.args.len(),
            threads: shape.block_size() as usize,
            regions: Vec::new(),
            bytes_left: MAX_BYTES,
        };
        let args = self.args.iter().enumerate().map(|(index, spec)| {
            let arg = spec.as_ref().map_or(Ok(Arg::Null), |spec| builder.argument(index, spec));
            arg.map_err(|why| format!("argument {index}: {why}"))
        });
        Ok(Launch { args: args.collect::<Result<_, _>>()?, regions: builder.regions, ..shape })
    }
}

struct Builder {
    first_region: usize,
    threads: usize,
    regions: Vec<Region>,
    bytes_left: usize,
}

impl Builder {
    fn argument(&mut self, arg: usize, spec: &ArgSpec) -> Result<Arg, String> {
        let origin = Origin::Field { arg, offset: 0 };
        Ok(match spec {
            ArgSpec::Null(true) => Arg::Null,
            ArgSpec::Buffer(Contents::Generated(it)) if it.offset | it.stride == 0 => {
                Arg::Buffer(self.generate(it, origin, 1)?)
            }
            ArgSpec::Buffer(Contents::Bytes(bytes)) => Arg::Buffer(bytes.to_vec()),
            _ => {
                let mut fields = Vec::new();
                self.add_fields(arg, 0, spec, &mut fields)?;
                match (spec, &mut fields[..]) {
                    (ArgSpec::Struct(_), _) => Arg::Fields(fields),
                    (_, [Field { value: FieldValue::Bytes(bytes), .. }]) => Arg::Value(std::mem::take(bytes)),
                    _ => Arg::Fields(fields),
                }
            }
        })
    }

    /// Adds what stands at `offset` in an argument, and gives the offset of its end.
    fn add_fields(
        &mut self,
        arg: usize,
        offset: usize,
        spec: &ArgSpec,
        fields: &mut Vec<Field>,
    ) -> Result<usize, String> {
        if offset > MAX_ARGUMENT_BYTES {
            return Err(format!("a field at byte {offset} is past the limit of {MAX_ARGUMENT_BYTES}"));
        }
        let origin = Origin::Field { arg, offset };
        let value = match spec {
            ArgSpec::Struct(members) => {
                let mut end = 0usize;
                for FieldSpec { at, value } in members {
                    let start = at.unwrap_or(end.next_multiple_of(alignment(value)));
                    end = self.add_fields(arg, offset.saturating_add(start), value, fields)? - offset;
                }
                return Ok(offset + end.next_multiple_of(alignment(spec)));
            }
            ArgSpec::Buffer(Contents::File(path)) => return Err(format!("{} is not read", path.display())),
            ArgSpec::Buffer(Contents::Bytes(bytes)) => {
                let region = self.add_region(Space::Global, bytes.to_vec(), origin);
                FieldValue::Pointer { region, offset: 0, stride: 0 }
            }
            ArgSpec::Buffer(Contents::Generated(it)) => self.pointer(Space::Global, it, origin)?,
            ArgSpec::Constant32(it)
                if it.size() as u64 > LOW_STRIDE
                    || self.regions.len() as u64 + 2 > (1 << 32) / LOW_STRIDE =>
            {
                return Err("32-bit pointers reach 255 arrays at most, each of up to 16 MiB".into());
            }
            ArgSpec::Constant32(it) => self.pointer(Space::Constant32, it, origin)?,
            ArgSpec::Lds(it) => self.pointer(Space::Lds, it, origin)?,
            ArgSpec::Stack(it) => self.pointer(Space::Stack, it, origin)?,
            ArgSpec::Uniform(it) => FieldValue::Bytes(self.generate(it, origin, 1)?),
            ArgSpec::Divergent(it) => {
                FieldValue::PerThread { size: it.size(), bytes: self.generate(it, origin, self.threads)? }
            }
            ArgSpec::Null(true) => FieldValue::Bytes(vec![0; 8]),
            ArgSpec::Null(false) => return Err("`null` can only be true".into()),
            ArgSpec::Bytes(bytes) => FieldValue::Bytes(bytes.clone()),
            ArgSpec::I8(value) => integer(value, 1)?,
            ArgSpec::I16(value) => integer(value, 2)?,
            ArgSpec::I32(value) => integer(value, 4)?,
            ArgSpec::I64(value) => integer(value, 8)?,
            ArgSpec::F16(value) => FieldValue::Bytes(half::f16::from_f32(*value).to_le_bytes().into()),
            ArgSpec::Bf16(value) => FieldValue::Bytes(half::bf16::from_f32(*value).to_le_bytes().into()),
            ArgSpec::F32(value) => FieldValue::Bytes(value.to_le_bytes().into()),
            ArgSpec::F64(value) => FieldValue::Bytes(value.to_le_bytes().into()),
        };
        let size = match (&value, spec) {
            (FieldValue::Bytes(bytes), _) => bytes.len(),
            (FieldValue::PerThread { size, .. }, _) => *size,
            (FieldValue::Pointer { .. }, _) => alignment(spec),
        };
        fields.push(Field { offset, value });
        Ok(offset + size)
    }

    fn pointer(&mut self, space: Space, array: &Generated, origin: Origin) -> Result<FieldValue, String> {
        let bytes =
            self.generate(array, origin.clone(), if space == Space::Stack { self.threads } else { 1 })?;
        let region = self.add_region(space, bytes, origin);
        Ok(FieldValue::Pointer { region, offset: array.offset, stride: array.stride })
    }

    fn add_region(&mut self, space: Space, bytes: Vec<u8>, origin: Origin) -> usize {
        self.regions.push(Region { space, bytes, origin });
        self.first_region + self.regions.len() - 1
    }

    fn generate(&mut self, array: &Generated, origin: Origin, copies: usize) -> Result<Vec<u8>, String> {
        let over_limit = || format!("the launch's memory is over the limit of {} MiB", MAX_BYTES >> 20);
        self.bytes_left =
            self.bytes_left.checked_sub(array.size().saturating_mul(copies)).ok_or_else(over_limit)?;
        match (array.element, &array.to) {
            (Element::Ptr, Some(target)) => {
                let origin = Origin::Pointee(Box::new(origin));
                let bytes = self.generate(target, origin.clone(), 1)?;
                let first = buffer_address(self.add_region(Space::Global, bytes, origin));
                let address =
                    |index| first.wrapping_add(target.offset).wrapping_add(target.stride.wrapping_mul(index));
                Ok((0..(array.count * copies) as u64)
                    .flat_map(|index| address(index).to_le_bytes())
                    .collect())
            }
            (Element::Ptr, None) => Err("an array of `ptr` needs `to`, the array that it points into".into()),
            (_, Some(_)) => Err("only an array of `ptr` takes `to`".into()),
            (_, None) => Ok(array.bytes(origin.salt(), copies)),
        }
    }
}

impl Origin {
    fn salt(&self) -> u64 {
        match self {
            Self::Field { arg, offset } => (*offset as u64) << 16 | *arg as u64,
            Self::Pointee(pointers) => pointers.salt() + (1 << 48),
            Self::Variable(_) | Self::Null | Self::Result | Self::Outputs => 0,
        }
    }
}

fn alignment(spec: &ArgSpec) -> usize {
    match spec {
        ArgSpec::Struct(fields) => fields.iter().map(|field| alignment(&field.value)).max().unwrap_or(1),
        ArgSpec::Uniform(array) | ArgSpec::Divergent(array) => array.element.size(),
        ArgSpec::Bytes(_) | ArgSpec::I8(_) => 1,
        ArgSpec::I16(_) | ArgSpec::F16(_) | ArgSpec::Bf16(_) => 2,
        ArgSpec::I32(_) | ArgSpec::F32(_) | ArgSpec::Constant32(_) | ArgSpec::Lds(_) | ArgSpec::Stack(_) => 4,
        ArgSpec::I64(_) | ArgSpec::F64(_) | ArgSpec::Buffer(_) | ArgSpec::Null(_) => 8,
    }
}

/// A signed or unsigned integer of `size` bytes.
fn integer(number: &Number, size: usize) -> Result<FieldValue, String> {
    let bits = 8 * size;
    match number.as_i128().filter(|value| (-(1 << (bits - 1))..1 << bits).contains(value)) {
        Some(value) => Ok(FieldValue::Bytes(value.to_le_bytes()[..size].to_vec())),
        None if number.is_f64() => Err(format!("{number} is not an integer of {bits} bits")),
        None => Err(format!("{number} does not fit in {bits} bits")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build(args: &str) -> Result<Launch, String> {
        let spec = format!(r#"{{"block": [4], "args": [{args}]}}"#);
        serde_json::from_str::<LaunchSpec>(&spec).map_err(|error| error.to_string())?.build()
    }

    #[test]
    fn a_struct_is_laid_out_as_in_c_and_its_pointers_get_buffers() {
        let launch = build(
            r#"{"struct": [{"i8": 1}, {"buffer": {"type": "f16", "count": 3}},
                           {"struct": [{"i16": -1}, {"lds": {"type": "i32", "count": 2}}]}, {"at": 30, "u8": 7}]}"#,
        )
        .unwrap();
        let bytes = launch.argument_bytes(&[32], 0, &|_| 0x300).unwrap().remove(0);
        assert_eq!(bytes[..8], [1, 0, 0, 0, 0, 0, 0, 0]);
        assert_eq!(bytes[8..16], buffer_address(1).to_le_bytes());
        assert_eq!(bytes[16..], [0xff, 0xff, 0, 0, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0, 7, 0]);
        let regions = Vec::from_iter(launch.regions.iter().map(|region| (region.space, region.bytes.len())));
        assert_eq!(regions, [(Space::Global, 6), (Space::Lds, 8)]);
        assert_eq!(launch.describe(1), "the buffer at byte 8 of argument 0");
    }

    #[test]
    fn threads_get_values_and_pointers_of_their_own() {
        let launch = build(
            r#"{"divergent": {"type": "i8", "count": 1, "values": "ascending"}},
               {"buffer": {"type": "i8", "count": 64, "offset": 1, "stride": 16}}"#,
        )
        .unwrap();
        let pointer = (buffer_address(2) + 49).to_le_bytes().to_vec();
        assert_eq!(launch.argument_bytes(&[1, 8], 3, &|_| 0), Ok(vec![vec![3], pointer]));
    }

    #[test]
    fn errors_name_their_cause() {
        for (args, cause) in [
            (r#"{"buffer": {"type": "f32", "count": 99999999999}}"#, "over the limit of 256 MiB"),
            (r#"{"buffer": {"type": "f33", "count": 1}}"#, "unknown variant `f33`"),
            (r#"{"buffer": {"type": "ptr", "count": 1}}"#, "needs `to`"),
            (r#"{"struct": [{"at": 18446744073709551615, "i8": 1}]}"#, "past the limit"),
            (r#"{"i32": 1.5}"#, "not an integer"),
        ] {
            let message = build(args).unwrap_err();
            assert!(message.contains(cause), "{message}");
        }
    }
}
