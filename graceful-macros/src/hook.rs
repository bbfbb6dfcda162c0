//! `#[on_shutdown]`.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Error, Result};

use crate::compilation::Compilation;
use crate::declared::Declared;
use crate::duration::{Length, Zero};
use crate::function::Function;
use crate::keys::{self, Keys};
use crate::ledger;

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
    function: Declared,
    phase: &'static str,
    order: i32,
    timeout: Option<Length>,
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
        Ok(Self {
            function: Declared::read("hook", function, &keys)?,
            phase,
            order: order.unwrap_or(0),
            timeout: Length::read(&keys, "timeout", Zero::Refused)?,
        })
    }

    fn register(&self) -> TokenStream {
        let Self {
            function, order, ..
        } = self;
        let (krate, name, path) = (&function.krate, function.name(), function.path());
        let phase = keys::variant(self.phase);
        let timeout = match &self.timeout {
            Some(timeout) => {
                let timeout = timeout.expand(krate);
                quote!(::core::option::Option::Some(#timeout))
            }
            None => quote!(::core::option::Option::None),
        };
        let claim = quote!(__GRACEFUL_CLAIM);
        let build = self.build(&claim);
        let misuses = self.misuses();
        let entry = Compilation::current().map(|unit| ledger::entry(krate, unit, &path, &claim));
        function.beside_free_function(&quote! {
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
        let function = &self.function;
        let (krate, bindings) = (&function.krate, function.bindings());
        let (hook, context) = (
            format_ident!("__graceful_hook"),
            format_ident!("__graceful_context"),
        );
        let needs = function
            .parameters
            .iter()
            .map(|parameter| parameter.declare(&hook));
        let call = function.call(&quote!(::core::option::Option::Some(&#context)));
        let (constructor, body) = if function.is_async() {
            (quote!(new), quote!(async move #call))
        } else {
            (quote!(blocking), call)
        };
        let timeout = self.timeout.is_some().then(|| {
            quote! {
                let #hook = match #claim.timeout {
                    ::core::option::Option::Some(__graceful_timeout) => {
                        #hook.timeout(__graceful_timeout)
                    }
                    ::core::option::Option::None => #hook,
                };
            }
        });
        quote! {
            #bindings
            let #hook = #krate::Hook::#constructor(
                #claim.phase,
                #claim.name,
                move |#context: #krate::Context| #body
            );
            #(#needs)*
            #timeout
            #hook.order(#claim.order)
        }
    }

    fn misuses(&self) -> TokenStream {
        let context = (
            "IS_CONTEXT",
            "a hook takes `Context` by value; remove the `&`",
        );
        let report = (
            "IS_REPORT",
            "only a hook with `phase = \"telemetry\"` can take `&Report`, \
             which does not exist before then",
        );
        let refused: &[_] = if self.phase == "telemetry" {
            &[context]
        } else {
            &[context, report]
        };
        self.function.refuse_references(refused)
    }
}
