//! Options that are chosen by name.

/// Implements `Display` and `FromStr` for an enum, which the option `$option` takes. Parsing ignores
/// case, and a failure lists the names.
macro_rules! named_choices {
    ($enum:ident, $option:literal, { $($variant:ident: $name:literal),+ $(,)? }) => {
        impl std::fmt::Display for $enum {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self { $(Self::$variant => $name),+ })
            }
        }

        impl std::str::FromStr for $enum {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                match text.trim().to_lowercase().as_str() {
                    $($name => Ok(Self::$variant),)+
                    _ => {
                        let reason = format!("is {text:?}; choose from {}", [$($name),+].join(", "));
                        Err($crate::Error::setting($option, reason))
                    }
                }
            }
        }
    };
}
pub(super) use named_choices;
