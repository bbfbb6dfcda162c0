//! `#[on_shutdown]`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Error, Path, Result, ReturnType, Signature};

use crate::compilation::Compilation;
use crate::diagnostic::{at, import, private, require};
use crate::duration::{Length, Zero};
use crate::function::Function;
use crate::keys::{self, Keys};
use crate::ledger;
use crate::parameter::Parameter;

const KEYS: &[&str] = &["phase", "order", "timeout", "crate"];
const PHASES: &[&str] = &[
    "stopping",
    "draining",
    "flush",
    "release",
    "close",
    "telemetry",
];

/// The function as it was written, and then its registration or one error.
pub fn expand(args: TokenStream, item: TokenStream) -> TokenStream {
    let registration = Hook::parse(args, item.clone())
        .map_or_else(Error::into_compile_error, |hook| hook.register());
    quote!(#item #registration)
}

struct Hook {
    import: TokenStream,
    krate: Path,
    phase: &'static str,
    order: i32,
    timeout: Option<Length>,
    sig: Signature,
    parameters: Vec<Parameter>,
}

impl Hook {
    fn parse(args: TokenStream, item: TokenStream) -> Result<Self> {
        let mut function = Function::parse(item, "on_shutdown")?;
        if let Some(second) = function.take_attribute(&["on_shutdown"]) {
            let message = "this function is already a hook; to run it again, call it from another";
            return Err(Error::new_spanned(second, message));
        }
        let keys = Keys::parse(args, KEYS)?;
        let phase = keys.read("phase", |value| keys::choice(value, "phase", "", PHASES))?;
        let phase = phase.ok_or_else(|| {
            let message = format!(
                "missing `phase`; add `phase = \"...\"` with one of `{}`",
                PHASES.join("`, `")
            );
            Error::new(Span::call_site(), message)
        })?;
        let order = keys.read("order", |value| {
            let message = "`order` takes an integer that fits in an `i32`, such as `1` or `-1`";
            keys::integer(value).ok_or_else(|| Error::new_spanned(value, message))
        })?;
        function.require_callable("a hook")?;
        let (import, krate) = import(&keys.crate_path()?);
        Ok(Self {
            import,
            krate,
            phase,
            order: order.unwrap_or(0),
            timeout: Length::read(&keys, "timeout", Zero::Refused)?,
            parameters: Parameter::read_all(&function.sig)?,
            sig: function.sig,
        })
    }

    fn register(&self) -> TokenStream {
        let Self { krate, order, .. } = self;
        let name = self.sig.ident.unraw().to_string();
        let phase = keys::variant(self.phase);
        let timeout = match &self.timeout {
            Some(timeout) => {
                let timeout = timeout.expand(krate);
                quote!(::core::option::Option::Some(#timeout))
            }
            None => quote!(::core::option::Option::None),
        };
        let path = quote!(::core::concat!(::core::module_path!(), "::", #name));
        let claim = quote!(__GRACEFUL_CLAIM);
        let build = self.build(&claim);
        let misuses = self.misuses();
        let entry = Compilation::current().map(|unit| ledger::entry(krate, unit, &path, &claim));
        self.beside_free_function(&quote! {
            // `line!` and `#[track_caller]` both give the outermost macro call.
            const #claim: #krate::__private::Claim<'static> = #krate::__private::Claim {
                name: #name,
                file: ::core::file!(),
                line: ::core::line!(),
                phase: #krate::Phase::#phase,
                order: #order,
                timeout: #timeout,
            };
            fn __graceful_build() -> #krate::Hook {
                #build
            }
            #krate::__private::inventory::submit! {
                #krate::__private::DeclaredHook { path: #path, build: __graceful_build }
            }
            #misuses
            #entry
        })
    }

    fn build(&self, claim: &TokenStream) -> TokenStream {
        let Self {
            krate,
            parameters,
            sig,
            ..
        } = self;
        let (hook, context) = (
            format_ident!("__graceful_hook"),
            format_ident!("__graceful_context"),
        );
        let bindings = parameters.iter().map(|parameter| parameter.bind(krate));
        let needs = parameters.iter().map(|parameter| parameter.declare(&hook));
        let arguments = parameters
            .iter()
            .map(|parameter| parameter.argument(&context));

        let function = &sig.ident;
        let (constructor, block, wait) = match sig.asyncness {
            Some(_) => (quote!(new), quote!(async move), quote!(.await)),
            None => (quote!(blocking), quote!(), quote!()),
        };
        // Converting here puts the blame for a wrong return type on that type.
        let place = match &sig.output {
            ReturnType::Type(_, returned) => at(returned),
            ReturnType::Default => at(function),
        };
        let private = private(krate, place);
        let returned = Ident::new("__graceful_returned", place);
        let outcome = quote_spanned!(place=> #private::outcome(#returned));
        let timeout = self.timeout.is_some().then(|| {
            quote! {
                let #hook = match #claim.timeout {
                    ::core::option::Option::Some(__graceful_timeout) => #hook.timeout(__graceful_timeout),
                    ::core::option::Option::None => #hook,
                };
            }
        });
        quote! {
            #(#bindings)*
            let #hook = #krate::Hook::#constructor(#claim.phase, #claim.name, move |#context: #krate::Context| #block {
                let #returned = #function(#(#arguments),*) #wait;
                #outcome
            });
            #(#needs)*
            #timeout
            #hook.order(#claim.order)
        }
    }

    /// Refuses references that no call to `provide` could satisfy.
    fn misuses(&self) -> TokenStream {
        let context = (
            "IS_CONTEXT",
            "a hook takes `Context` by value; remove the `&`",
        );
        let report = (
            "IS_REPORT",
            "only a hook with `phase = \"telemetry\"` can take `&Report`, which does not exist before then",
        );
        let refused: &[_] = if self.phase == "telemetry" {
            &[context]
        } else {
            &[context, report]
        };
        let checks = self.parameters.iter().flat_map(|parameter| {
            refused.iter().filter_map(|(test, message)| {
                parameter.refuse_reference(&self.krate, test, message)
            })
        });
        quote!(#(#checks)*)
    }

    /// Wraps `items` in a const that refuses to sit in an `impl` block, which a macro cannot see.
    ///
    /// As a pattern, the const's name is a comparison where the const is in scope. In an `impl`
    /// block it is not in scope, so the name is a binding and matches anything.
    fn beside_free_function(&self, items: &TokenStream) -> TokenStream {
        let (import, function) = (&self.import, self.sig.ident.unraw());
        let witness = format_ident!("__graceful_hook_{function}", span = Span::call_site());
        let free = quote!(!::core::matches!(false, #witness));
        let message = "a hook must be a free function; move it out of the `impl` block";
        let check = require(&self.krate, at(&function), &free, message);
        quote! {
            #[doc(hidden)]
            const #witness: bool = {
                const _: () = {
                    #import
                    #items
                    #check
                };
                true
            };
        }
    }
}
