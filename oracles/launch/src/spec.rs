//! A launch as a file or a case's header describes it. What it leaves out is for the judge to choose.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::de::{self, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Number;

use crate::generated::{Generated, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LaunchSpec {
    /// The kernel, or the function to call. It may be empty if there is only one.
    pub kernel: String,
    #[serde(skip_serializing_if = "is_default")]
    pub grid: Option<Dimensions>,
    #[serde(skip_serializing_if = "is_default")]
    pub block: Option<Dimensions>,
    #[serde(skip_serializing_if = "is_default")]
    pub lds: Option<u32>,
    /// The lanes that call a function which is not a kernel.
    #[serde(skip_serializing_if = "is_default")]
    pub exec: Option<u64>,
    pub args: Vec<Option<ArgSpec>>,
}

/// One to three sizes. Those left out are 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<u32>")]
pub struct Dimensions(pub [u32; 3]);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ArgSpec {
    /// A pointer to global memory.
    Buffer(Contents),
    /// A pointer of 32 bits to constant memory, which is address space 6.
    Constant32(Generated),
    /// A pointer to LDS.
    Lds(Generated),
    /// A pointer to the caller's stack, of which each thread has its own.
    Stack(Generated),
    /// A number or vector that all threads share.
    Uniform(Generated),
    /// A number or vector that differs between the threads that call a function.
    Divergent(Generated),
    Struct(Vec<FieldSpec>),
    Null(bool),
    Bytes(Vec<u8>),
    #[serde(alias = "u8")]
    I8(Number),
    #[serde(alias = "u16")]
    I16(Number),
    #[serde(alias = "u32")]
    I32(Number),
    #[serde(alias = "u64")]
    I64(Number),
    F16(f32),
    Bf16(f32),
    F32(f32),
    F64(f64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FieldSpec {
    /// The offset in bytes. Without it, the field follows the one before, aligned as C would.
    #[serde(default, skip_serializing_if = "is_default")]
    pub at: Option<usize>,
    #[serde(flatten)]
    pub value: ArgSpec,
}

/// What a buffer holds at first.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Contents {
    /// A path from the launch file's folder, which reading that file replaces by [`Self::Bytes`].
    File(PathBuf),
    Generated(Generated),
    #[serde(skip)]
    Bytes(Arc<[u8]>),
}

impl LaunchSpec {
    /// Whether it leaves no argument of a function with so many parameters to be chosen.
    pub fn has_all_arguments(&self, parameters: usize) -> bool {
        self.args.len() >= parameters && self.args.iter().all(Option::is_some)
    }

    /// The contents of each buffer, those inside structs too.
    pub(crate) fn contents_mut(&mut self) -> Vec<(usize, &mut Contents)> {
        fn gather<'a>(arg: usize, spec: &'a mut ArgSpec, all: &mut Vec<(usize, &'a mut Contents)>) {
            match spec {
                ArgSpec::Buffer(contents) => all.push((arg, contents)),
                ArgSpec::Struct(fields) => fields.iter_mut().for_each(|it| gather(arg, &mut it.value, all)),
                _ => {}
            }
        }
        let mut all = Vec::new();
        for (arg, spec) in self.args.iter_mut().enumerate() {
            spec.iter_mut().for_each(|spec| gather(arg, spec, &mut all));
        }
        all
    }

    /// Whether some buffer's contents are in a file.
    pub fn names_a_file(&self) -> bool {
        self.clone().contents_mut().iter().any(|(_, contents)| matches!(contents, Contents::File(_)))
    }
}

impl TryFrom<Vec<u32>> for Dimensions {
    type Error = &'static str;

    fn try_from(sizes: Vec<u32>) -> Result<Self, Self::Error> {
        match sizes.len() {
            1..=3 => Ok(Self(std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1)))),
            _ => Err("expected one to three dimensions"),
        }
    }
}

impl std::str::FromStr for Dimensions {
    type Err = &'static str;

    /// Reads `N`, `N,N` or `N,N,N`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let sizes = text.split(',').map(|size| size.trim().parse().ok().filter(|&size: &u32| size > 0));
        sizes.collect::<Option<Vec<u32>>>().ok_or("expected positive numbers, as in 256 or 16,16")?.try_into()
    }
}

/// Written out, because an untagged enum would not say what is wrong inside a generated buffer.
impl<'de> Deserialize<'de> for Contents {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Contents;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a file's name, or an object with `type` and `count`")
            }

            fn visit_str<E: de::Error>(self, path: &str) -> Result<Contents, E> {
                Ok(Contents::File(path.into()))
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Contents, A::Error> {
                Generated::deserialize(MapAccessDeserializer::new(map)).map(Contents::Generated)
            }
        }
        deserializer.deserialize_any(Visitor)
    }
}
