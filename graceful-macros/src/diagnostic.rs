//! Making the compiler's own errors point at the user's tokens.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Path, parse_quote};

/// The place of `tokens`, still marked as generated so that lints pass over it.
pub fn at(tokens: &impl Spanned) -> Span {
    Span::call_site().located_at(tokens.span())
}

/// An import of `krate`, and the name that it gives. A wrong path is then only one error.
pub fn import(krate: &Path) -> (TokenStream, Path) {
    let import = quote_spanned!(krate.span()=> use #krate as __graceful;);
    (import, parse_quote!(__graceful))
}

/// `graceful::__private`, so that an error about a path through it starts at `place`.
pub fn private(krate: &Path, place: Span) -> TokenStream {
    let krate = krate.to_token_stream().into_iter().map(|mut token| {
        token.set_span(token.span().located_at(place));
        token
    });
    quote_spanned!(place=> #(#krate)*::__private)
}

/// A statement for a `const`, which fails to compile at `place` unless `holds`.
pub fn require(krate: &Path, place: Span, holds: &TokenStream, message: &str) -> TokenStream {
    // Not marked as generated, or the compiler would blame the whole attribute.
    let place = place.resolved_at(krate.span());
    let private = private(krate, place);
    let call = quote_spanned!(place=> #private::require(#holds, #message));
    quote!(#call;)
}
