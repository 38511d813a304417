//! The editable form of a module.

/// Defines an enum whose variants are each spelled as one keyword.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn keyword(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            pub fn from_keyword(word: &str) -> Option<Self> {
                match word {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.keyword())
            }
        }
    };
}

mod asm;
mod attributes;
mod constants;
mod function;
mod inst;
mod intrinsic;
mod metadata;
mod module;
mod types;

pub use asm::*;
pub use attributes::*;
pub use constants::*;
pub use function::*;
pub use inst::*;
pub use intrinsic::*;
pub use metadata::*;
pub use module::*;
pub use types::*;
