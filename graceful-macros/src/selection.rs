//! The `only` and `skip` keys.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Expr, Path, Result};

use crate::keys::{self, Keys};

pub const KEYS: &[&str] = &["only", "skip"];

pub struct Selection {
    only: Option<Vec<String>>,
    skip: Vec<String>,
}

impl Selection {
    pub fn read(keys: &Keys) -> Result<Self> {
        let paths = |key| {
            keys.read(key, |value| {
                keys::list(value, "[\"crate::db\"]", module_path)
            })
        };
        Ok(Self {
            only: paths("only")?,
            skip: paths("skip")?.unwrap_or_default(),
        })
    }

    pub fn expand(&self, krate: &Path) -> TokenStream {
        let list = |paths: &[String]| {
            let paths = paths.iter().map(|path| resolved(krate, path));
            quote!(&[#(#paths),*])
        };
        let only = match self.only.as_deref().map(list) {
            Some(only) => quote!(::core::option::Option::Some(#only)),
            None => quote!(::core::option::Option::None),
        };
        let skip = list(&self.skip);
        quote!(#krate::__private::Selection { only: #only, skip: #skip })
    }

    /// The builder calls that apply `selection`, a const made by [`Self::expand`].
    pub fn setters(&self, selection: &TokenStream) -> TokenStream {
        let only = self
            .only
            .is_some()
            .then(|| quote!(.only(#selection.only.unwrap_or_default())));
        quote!(#only.skip(#selection.skip))
    }
}

fn module_path(value: &Expr) -> Result<String> {
    let path = keys::string(value).and_then(|text| text.parse_with(Path::parse_mod_style).ok());
    let segments: Vec<_> = path
        .iter()
        .flat_map(|path| &path.segments)
        .map(|segment| segment.ident.to_string())
        .collect();
    if segments.is_empty()
        || segments
            .iter()
            .any(|segment| segment == "self" || segment == "super")
    {
        let message = "expected a quoted path that starts at a crate, \
            such as \"crate::db\" or \"my_library::db\"";
        return Err(Error::new_spanned(value, message));
    }
    Ok(segments.join("::"))
}

/// Spells `crate` as `module_path!` does. Cargo's name for the crate is wrong in a doctest.
fn resolved(krate: &Path, path: &str) -> TokenStream {
    match path.strip_prefix("crate") {
        Some(rest) if rest.is_empty() || rest.starts_with("::") => quote!({
            const PATH: #krate::__private::CratePath =
                #krate::__private::CratePath::new(::core::module_path!(), #rest);
            #krate::__private::CratePath::text(&const { PATH.bytes::<{ PATH.size() }>() })
        }),
        _ => quote!(#path),
    }
}
