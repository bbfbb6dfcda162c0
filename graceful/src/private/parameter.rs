//! Where a hook's arguments come from, and the errors for types that it cannot take.

use std::convert::identity;
use std::marker::PhantomData;
use std::sync::Arc;

use crate::{Context, Hook, Report, provided};

/// The source of one argument. Only its constructors have bounds, so a wrong type is one error.
pub struct Parameter<Value> {
    declare: fn(Hook) -> Hook,
    fetch: fn(&Context) -> Value,
}

impl<Value> Parameter<Value> {
    pub fn declare(self, hook: Hook) -> Hook {
        (self.declare)(hook)
    }

    pub fn fetch(self, context: &Context) -> Value {
        (self.fetch)(context)
    }
}

// A derive would ask that `Value` be `Copy`.
impl<Value> Copy for Parameter<Value> {}

impl<Value> Clone for Parameter<Value> {
    fn clone(&self) -> Self {
        *self
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be provided state",
    label = "must be `Send` and `Sync`, since hooks run on other threads",
    note = "for a trait object, write `&(dyn Trait + Send + Sync)`"
)]
pub trait State: 'static {
    const REQUIRED: Parameter<Arc<Self>>;
    const OPTIONAL: Parameter<Option<Arc<Self>>>;
}

#[diagnostic::do_not_recommend]
impl<T: ?Sized + Send + Sync + 'static> State for T {
    const REQUIRED: Parameter<Arc<T>> = Parameter {
        declare: Hook::needs::<T>,
        fetch: |_| provided().expect("what a hook needs is checked before it runs"),
    };
    const OPTIONAL: Parameter<Option<Arc<T>>> = Parameter {
        declare: identity,
        fetch: |_| provided(),
    };
}

#[diagnostic::on_unimplemented(
    message = "a hook cannot take `{Self}` by value",
    label = "provided state is shared, so take a reference",
    note = "a hook's parameters are `&T` or `Option<&T>`, for a value given to `graceful::provide`, and `graceful::Context`"
)]
pub trait ByValue: Sized {
    const PARAMETER: Parameter<Self>;
}

#[diagnostic::do_not_recommend]
impl ByValue for Context {
    const PARAMETER: Parameter<Self> = Parameter {
        declare: identity,
        fetch: Context::clone,
    };
}

pub fn required_parameter<T: ?Sized + State>() -> Parameter<Arc<T>> {
    T::REQUIRED
}

pub fn optional_parameter<T: ?Sized + State>() -> Parameter<Option<Arc<T>>> {
    T::OPTIONAL
}

pub fn value_parameter<T: ByValue>() -> Parameter<T> {
    T::PARAMETER
}

/// Recognises a type under any name: an inherent const hides the one from [`AnyOther`].
pub struct Identity<T: ?Sized>(PhantomData<T>);

impl Identity<Context> {
    pub const IS_CONTEXT: bool = true;
}

impl Identity<Report> {
    pub const IS_REPORT: bool = true;
}

pub trait AnyOther {
    const IS_CONTEXT: bool = false;
    const IS_REPORT: bool = false;
}

impl<T: ?Sized> AnyOther for Identity<T> {}
