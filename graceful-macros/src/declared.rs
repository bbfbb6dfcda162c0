//! What hooks and workers share: a free function that is called with provided state.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Path, Result, ReturnType, Signature};

use crate::diagnostic::{at, import, private, require};
use crate::function::Function;
use crate::keys::Keys;
use crate::parameter::Parameter;

pub struct Declared {
    /// "hook" or "worker".
    role: &'static str,
    import: TokenStream,
    pub krate: Path,
    sig: Signature,
    pub parameters: Vec<Parameter>,
}

impl Declared {
    pub fn read(role: &'static str, function: Function, keys: &Keys) -> Result<Self> {
        function.require_callable(&format!("a {role}"))?;
        let (import, krate) = import(&keys.crate_path()?);
        let parameters = Parameter::read_all(&function.sig)?;
        Ok(Self {
            role,
            import,
            krate,
            sig: function.sig,
            parameters,
        })
    }

    pub fn is_async(&self) -> bool {
        self.sig.asyncness.is_some()
    }

    pub fn name(&self) -> String {
        self.sig.ident.unraw().to_string()
    }

    /// What `only` and `skip` match.
    pub fn path(&self) -> TokenStream {
        let name = self.name();
        quote!(::core::concat!(::core::module_path!(), "::", #name))
    }

    /// Statements that must come before [`Self::call`].
    pub fn bindings(&self) -> TokenStream {
        self.parameters
            .iter()
            .map(|parameter| parameter.bind(&self.krate))
            .collect()
    }

    /// A block that calls the function and yields its outcome. `context` is an `Option<&Context>`.
    pub fn call(&self, context: &TokenStream) -> TokenStream {
        let function = &self.sig.ident;
        let arguments = self
            .parameters
            .iter()
            .map(|parameter| parameter.argument(context));
        let wait = self.is_async().then(|| quote!(.await));
        // Converting here puts the blame for a wrong return type on that type.
        let place = match &self.sig.output {
            ReturnType::Type(_, returned) => at(returned),
            ReturnType::Default => at(function),
        };
        let private = private(&self.krate, place);
        let returned = Ident::new("__graceful_returned", place);
        let outcome = quote_spanned!(place=> #private::outcome(#returned));
        quote!({
            let #returned = #function(#(#arguments),*) #wait;
            #outcome
        })
    }

    /// Refuses references that `provide` cannot satisfy: each a const of `Identity`, and why.
    pub fn refuse_references(&self, refused: &[(&str, &str)]) -> TokenStream {
        let checks = self.parameters.iter().flat_map(|parameter| {
            refused.iter().filter_map(|(test, message)| {
                parameter.refuse_reference(&self.krate, test, message)
            })
        });
        checks.collect()
    }

    /// Wraps `items` in a const that refuses to sit in an `impl` block, which a macro cannot see.
    ///
    /// As a pattern, the const's name is a comparison where the const is in scope. In an `impl`
    /// block it is not in scope, so the name is a binding and matches anything.
    pub fn beside_free_function(&self, items: &TokenStream) -> TokenStream {
        let (role, import, function) = (self.role, &self.import, self.sig.ident.unraw());
        let witness = format_ident!("__graceful_{role}_{function}", span = Span::call_site());
        let free = quote!(!::core::matches!(false, #witness));
        let message = format!("a {role} must be a free function; move it out of the `impl` block");
        let check = require(&self.krate, at(&function), &free, &message);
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
