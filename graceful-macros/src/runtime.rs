//! The keys that configure tokio's runtime.

use std::num::NonZeroUsize;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Error, Lit, LitBool, Path, Result};

use crate::diagnostic::at;
use crate::keys::{self, Keys};

pub const KEYS: &[&str] = &["flavor", "worker_threads"];
pub const CURRENT_THREAD: &str = "current_thread";
pub const MULTI_THREAD: &str = "multi_thread";

pub struct Runtime {
    flavor: &'static str,
    worker_threads: Option<usize>,
    start_paused: Option<LitBool>,
}

impl Runtime {
    pub fn read(keys: &Keys, default_flavor: &'static str) -> Result<Self> {
        let flavor = keys.read("flavor", |value| {
            keys::choice(value, "flavor", "", &[CURRENT_THREAD, MULTI_THREAD])
        })?;
        let flavor = flavor.unwrap_or(default_flavor);
        let worker_threads = keys.read("worker_threads", |value| {
            match keys::integer(value).and_then(NonZeroUsize::new) {
                Some(count) if flavor == MULTI_THREAD => Ok(count.get()),
                Some(_) => Err("`worker_threads` needs `flavor = \"multi_thread\"`"),
                None => Err("`worker_threads` takes an integer above zero"),
            }
            .map_err(|message| Error::new_spanned(value, message))
        })?;
        let start_paused = keys.read("start_paused", |value| {
            match keys::literal(value) {
                Some(Lit::Bool(paused)) if !paused.value || flavor == CURRENT_THREAD => {
                    Ok(paused.clone())
                }
                Some(Lit::Bool(_)) => Err("`start_paused` needs `flavor = \"current_thread\"`"),
                _ => Err("`start_paused` takes `true` or `false`"),
            }
            .map_err(|message| Error::new_spanned(value, message))
        })?;
        Ok(Self {
            flavor,
            worker_threads,
            start_paused: start_paused.filter(|paused| paused.value),
        })
    }

    /// An expression for a `tokio::runtime::Builder`.
    pub fn expand(&self, krate: &Path) -> TokenStream {
        let constructor = format_ident!("new_{}", self.flavor);
        let new = quote!(#krate::__private::tokio::runtime::Builder::#constructor());
        let runtime = Ident::new("__graceful_runtime", proc_macro2::Span::call_site());
        // Each needs a different flavor, so there is at most one.
        let setting = match (self.worker_threads, &self.start_paused) {
            (Some(count), _) => quote!(#runtime.worker_threads(#count);),
            (None, Some(paused)) => {
                let call = quote_spanned!(at(paused)=> .start_paused(#paused));
                quote! {
                    use #krate::__private::WithoutTestUtil as _;
                    #runtime #call;
                }
            }
            (None, None) => return new,
        };
        quote!({
            let mut #runtime = #new;
            #setting
            #runtime
        })
    }
}
