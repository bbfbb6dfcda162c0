//! The parameters of a function that takes provided state.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{
    Attribute, Error, FnArg, GenericArgument, Path, PathArguments, Result, Signature, Type,
    TypeReference,
};

use crate::diagnostic::{at, private, require};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// `&T`
    Required,
    /// `Option<&T>`
    Optional,
    /// Anything else. Only the compiler can tell whether it is `Context`.
    ByValue,
}

pub struct Parameter {
    kind: Kind,
    /// The type, less any `&` and `Option`.
    target: Type,
    /// The parameter's `#[cfg]`s, which go on everything emitted for it.
    conditions: Vec<Attribute>,
    local: Ident,
}

impl Parameter {
    pub fn read_all(sig: &Signature) -> Result<Vec<Self>> {
        let typed = sig.inputs.iter().filter_map(|input| match input {
            FnArg::Typed(typed) => Some(typed),
            FnArg::Receiver(_) => None,
        });
        typed
            .enumerate()
            .map(|(position, typed)| {
                let whole = bare(&typed.ty);
                let (kind, target) = match (whole, option_of(whole)) {
                    (Type::Reference(reference), _) => (Kind::Required, lent(reference)?),
                    (_, Some(Type::Reference(reference))) => (Kind::Optional, lent(reference)?),
                    _ => (Kind::ByValue, whole),
                };
                let conditions = typed
                    .attrs
                    .iter()
                    .filter(|attr| attr.path().is_ident("cfg"));
                Ok(Self {
                    kind,
                    target: target.clone(),
                    conditions: conditions.cloned().collect(),
                    local: format_ident!("__graceful_parameter_{position}"),
                })
            })
            .collect()
    }

    /// The type, if it is not taken by reference.
    pub fn by_value(&self) -> Option<&Type> {
        (self.kind == Kind::ByValue).then_some(&self.target)
    }

    /// Binds the parameter's source: the one place where its type must meet a bound.
    pub fn bind(&self, krate: &Path) -> TokenStream {
        let Self {
            target,
            conditions,
            local,
            ..
        } = self;
        let source = match self.kind {
            Kind::Required => quote!(required_parameter),
            Kind::Optional => quote!(optional_parameter),
            Kind::ByValue => quote!(value_parameter),
        };
        quote!(#(#conditions)* let #local = #krate::__private::#source::<#target>();)
    }

    /// An item that refuses a reference to the type which `test`, a const of `Identity`, picks out.
    pub fn refuse_reference(&self, krate: &Path, test: &str, message: &str) -> Option<TokenStream> {
        let Self {
            target, conditions, ..
        } = self;
        let place = at(target);
        let private = private(krate, place);
        let test = format_ident!("{test}");
        let holds = quote_spanned!(place=> !#private::Identity::<#target>::#test);
        let check = require(krate, place, &holds, message);
        (self.kind != Kind::ByValue).then(|| {
            quote! {
                #(#conditions)*
                const _: () = {
                    use #krate::__private::AnyOther as _;
                    #check
                };
            }
        })
    }

    /// Tells the builder in the variable `owner` what must be provided.
    pub fn declare(&self, owner: &Ident) -> TokenStream {
        let Self {
            conditions, local, ..
        } = self;
        quote!(#(#conditions)* let #owner = #local.declare(#owner);)
    }

    /// The argument in a call. What it borrows lives to the end of the statement.
    pub fn argument(&self, context: &TokenStream) -> TokenStream {
        let Self {
            conditions, local, ..
        } = self;
        let value = quote!(#local.fetch(#context));
        match self.kind {
            Kind::Required => quote!(#(#conditions)* &*#value),
            Kind::Optional => quote!(#(#conditions)* #value.as_deref()),
            Kind::ByValue => quote!(#(#conditions)* #value),
        }
    }
}

fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}

fn option_of(ty: &Type) -> Option<&Type> {
    let Type::Path(path) = ty else { return None };
    let last = path
        .path
        .segments
        .last()
        .filter(|last| last.ident == "Option")?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else {
        return None;
    };
    match arguments.args.first()? {
        GenericArgument::Type(inner) => Some(bare(inner)),
        _ => None,
    }
}

fn lent(reference: &TypeReference) -> Result<&Type> {
    if let Some(token) = &reference.mutability {
        let message = "provided state is shared, so it cannot be `&mut`; take `&T`, \
            and keep what changes in a `Mutex`";
        return Err(Error::new_spanned(token, message));
    }
    match &reference.lifetime {
        Some(lifetime) if lifetime.ident != "_" => {
            let message = "provided state is lent only for the call; remove this lifetime";
            Err(Error::new_spanned(lifetime, message))
        }
        _ => Ok(bare(&reference.elem)),
    }
}
