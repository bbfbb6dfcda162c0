//! The budget keys.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Error, Path, Result};

use crate::duration::{Length, Zero};
use crate::keys::Keys;

pub const KEYS: &[&str] = &["drain", "grace", "pause", "cleanup", "margin"];

pub struct Budget {
    drain: Length,
    grace: Length,
    /// The optional terms that are stated, each by the name of its setter.
    stated: Vec<(&'static str, Length)>,
}

impl Budget {
    pub fn read(keys: &Keys) -> Result<Self> {
        let required = |key, advice| {
            Length::read(keys, key, Zero::Allowed)?
                .ok_or_else(|| Error::new(Span::call_site(), format!("missing `{key}`, {advice}")))
        };
        let drain = required(
            "drain",
            "the longest wait for work in flight; add, say, `drain = \"25s\"`",
        )?;
        let grace = required(
            "grace",
            "the time the platform allows before it kills the process; add, say, `grace = \"30s\"`",
        )?;
        let mut stated = Vec::new();
        for (key, zero) in [
            ("pause", Zero::Allowed),
            ("cleanup", Zero::Allowed),
            ("margin", Zero::Refused),
        ] {
            stated.extend(Length::read(keys, key, zero)?.map(|length| (key, length)));
        }
        Ok(Self {
            drain,
            grace,
            stated,
        })
    }

    pub fn expand(&self, krate: &Path) -> TokenStream {
        let (drain, grace) = (self.drain.expand(krate), self.grace.expand(krate));
        let stated = self.stated.iter().map(|(key, length)| {
            let (setter, length) = (format_ident!("{key}"), length.expand(krate));
            quote!(.#setter(#length))
        });
        quote!(#krate::Budget::new(#drain, #grace) #(#stated)*)
    }
}
